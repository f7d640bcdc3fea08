"""Telling the prompts that ask for no new work."""

import re

_MAX_LENGTH = 120

# Prompts that start no work: greetings, thanks, pings, and questions put to this memory. The
# answer to such a question is our own card, which must not come back as news.
_SMALL_TALK = r"""(?ix)\W*(?:
    (?: hi|hello|hey|yo|test(?:ing)?|ping|thanks?|thank\ you|thx|great|nice|cool|perfect|bye|exit|quit
      | nothing|never\ ?mind|that'?s\ all|ls|pwd|there|a\ lot|so\ much|ok(?:ay)?(?=\W+\w) )\b\W*
  ){1,4}$
  | \W*(?: (?:reply|respond|answer)\ (?:with\ )?(?:exactly|only|just)\b.{0,90} | say\ \w+(?:\ \w+)?\W* )$
  | \W*(?: what\ do\ (?:you|we)\ (?:know|remember)\ about | remind\ me\ (?:what|where|about) | tell\ me\ about
         | where\ (?:were\ we|did\ (?:we|i|work)\ (?:leave|stop)) | what(?:'s|\ is)\ the\ (?:status|state)\ of
         | do\ you\ (?:know|remember) )\b.{0,60}$
  | \W*what(?:'s|\ is|\ was)\ \S+(?:\ \S+)?\W*$
"""
_GO_ON = r"""(?ix)\W*(?:(?:
    y|yes|yep|yeah|no|ok|okay|sure|please|continue|go\ on|go\ ahead|proceed|do\ it|keep\ going|carry\ on
  | next|again|try\ again|lgtm|looks\ good|sounds\ good|\d{1,2}
)\b\W*){1,3}$"""


def is_small_talk(prompt: str) -> bool:
    if prompt.startswith(("/", "$")):  # a command, even if it is called "test"
        return False
    return len(prompt) < _MAX_LENGTH and bool(re.match(_SMALL_TALK, prompt))


def only_says_go_on(prompt: str) -> bool:
    """Whether a prompt is like "yes" or "continue", and so belongs to the request before it."""
    return len(prompt) < _MAX_LENGTH and bool(re.match(_GO_ON, prompt))
