from byheart.agents.dialect import Dialect


class ClaudeDialect(Dialect):
    marks = (b'"assistant"', b'"tool_use"')


DIALECT = ClaudeDialect()
