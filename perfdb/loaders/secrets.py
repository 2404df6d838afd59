"""Takes secrets out of text before it is stored."""

import re

HIDDEN = "***"

_SECRET_WORDS = {"key", "pass", "pw", "pwd", "pat", "sas", "sig", "jwt", "dsn", "auth", "cred", "creds", "bearer"}
_SECRET_PARTS = re.compile(
    r"token(?!s|iz|is)|secret|passw|passphrase|credential|cookie|authorization|signature|(api|access|private|auth)key"
)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IN_URL = re.compile(r"(?<=://)[^/\s\"]*(?=@)|(?<=://)[^/\s:\"]*:(?!\d+/)[^\s@\"]*(?=@)")
# Credentials that their issuers made recognisable.
_BY_SHAPE = re.compile(
    r"\b(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-)[\w-]{16,}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|\beyJ[\w-]{8,}\.[\w-]+\.[\w-]+|(?<=\b[Bb]earer )[^\s,\"']+|(?<=\bBasic )[A-Za-z0-9+/=]{8,}"
)
# NAME=VALUE, "NAME": VALUE or --NAME VALUE. The value is only looked at, since it may hold the next name.
_NAMED = re.compile(r"""(?<![\w.-])(?P<dashes>-{0,2})(?P<name>[\w.-]{1,80})(?P<joint>["']?(?:=|: ?)|[ ,]+)""")
_VALUE = re.compile(r""""[^"]*"|'[^']*'|[^\s]+""")
_LISTED_VALUE = re.compile(r"[^,]+?(?=,|\]$|$)")  # Adiak writes a command line as [word,word]


def is_secret(name: str) -> bool:
    words = [word.lower() for word in _WORDS.findall(name)]
    return bool(words and words[-1] in _SECRET_WORDS) or bool(_SECRET_PARTS.search("".join(words)))


def without_url_credentials(text: str) -> str:
    return _IN_URL.sub(HIDDEN, text) if "://" in text else text


def without_secrets(key: str, text: str) -> str:
    """A metadata value, which may be a command line in any tool's notation."""
    if is_secret(key):
        return HIDDEN
    text = _BY_SHAPE.sub(HIDDEN, without_url_credentials(text))
    value = _LISTED_VALUE if text.startswith("[") else _VALUE
    kept, end = [], 0
    for named in _NAMED.finditer(text):
        has_value = named["dashes"] or named["joint"].strip(" ,")
        if named.start() >= end and has_value and (found := value.match(text, named.end())):
            is_login = named["name"] in ("u", "user") and ":" in found[0]
            if (is_secret(named["name"]) or is_login) and not found[0].startswith("--"):
                kept += [text[end : found.start()], HIDDEN]
                end = found.end()
    return "".join(kept) + text[end:]
