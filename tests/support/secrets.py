"""Fake secrets, put together here so that no scanner takes this file for a leak."""

_NOISE = "Zq8fK2mVx7LpW4nRt9Yb3Hc6Jd1Gs5Ue0AiOoPlMk"
_KEY_LINES = [(_NOISE[at:] + _NOISE + _NOISE)[:64] for at in range(12)]
PEM = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *_KEY_LINES, "-----END RSA " + "PRIVATE KEY-----"])

# Text that holds a secret, and the part of it that must not survive.
SECRETS = [
    ("sk-ant-" + "api03-" + _NOISE, _NOISE[:20]),
    ("sk-" + "proj-" + _NOISE, _NOISE[:20]),
    ("ghp" + "_" + _NOISE[:36], _NOISE[:20]),
    ("github_pat" + "_11" + _NOISE, _NOISE[:20]),
    ("glpat" + "-" + _NOISE[:20], _NOISE[:20]),
    ("xoxb" + "-1234567890-" + _NOISE[:24], _NOISE[:20]),
    ("AKIA" + "Q3EGRVW5XK7M2LPD", "Q3EGRVW5XK7M2LPD"),
    ("AIza" + _NOISE[:35], _NOISE[:20]),
    ("sk_live" + "_" + _NOISE[:24], _NOISE[:20]),
    ("hf" + "_" + _NOISE[:34], _NOISE[:20]),
    ("npm" + "_" + _NOISE[:36], _NOISE[:20]),
    ("eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ." + _NOISE, _NOISE[:20]),
    (PEM, _KEY_LINES[5][:30]),
    (PEM.replace("\n", "\\n"), _KEY_LINES[5][:30]),
    (PEM[:400], _KEY_LINES[2][:30]),
    ("postgres://app:hunter2pw@db.internal/app", "hunter2pw"),
    ("postgres://u:p@ss/w0rdx@h/db", "w0rdx"),
    ("redis://:s3cr3tpw@cache:6379", "s3cr3tpw"),
    (f"https://{_NOISE}@github.com/acme/app.git", _NOISE[:20]),
    (f"curl -H 'Authorization: Bearer {_NOISE}'", _NOISE[:20]),
    ("Authorization: Basic dXNlcjpwYXNzd29yZA==", "dXNlcjpwYXNzd29yZA"),
    ("curl -u admin:opensesame https://example.com", "opensesame"),
    ("mysql -u root -pTr0ub4dor", "Tr0ub4dor"),
    ("export DB_PASSWORD=correcthorse", "correcthorse"),
    ("PGPASSWORD=correcthorse psql", "correcthorse"),
    ('{"password": "open sesame now"}', "open sesame"),
    ("password: correcthorse\n", "correcthorse"),
    ("my password is Tr0ub4dor", "Tr0ub4dor"),
    ("deploy --password correcthorse --yes", "correcthorse"),
    ("aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYZq8fK2mVx7", "K7MDENG"),
    (f"api_key='{_NOISE}'", _NOISE[:20]),
    (f"STRIPE_KEY={_NOISE}", _NOISE[:20]),
    (f"https://example.com/hook?token={_NOISE}", _NOISE[:20]),
    (f"https://hooks.slack.com/services/T000/B000/{_NOISE[:24]}", _NOISE[:20]),
    (f"https://discord.com/api/webhooks/1234567890/{_NOISE}", _NOISE[:20]),
    (f"https://bucket.example.com/a?X-Amz-Signature={_NOISE}", _NOISE[:20]),
    ("bot 123456789:" + "AA" + _NOISE[:33], _NOISE[:20]),
    ("\x1b[32mghp" + "_\x1b[1m" + _NOISE[:36] + "\x1b[0m", _NOISE[:20]),
]
