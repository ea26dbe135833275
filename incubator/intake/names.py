"""Names: a company's legal form, and the people in a biography, but not their employers or schools."""

import re

LEGAL_FORMS = r"(?:inc|llc|ltd|limited|corp|corporation|co|gmbh|ag|sas?|bv|ab|oy|plc|pbc|pte|pty)"
"""A pattern, in lower case."""

_WORD = r"[A-ZÀ-ÖØ-ÞĀ-Ž](?:[^\W\d_]|['\u2019-](?!s\b))+"
_NAME = rf"{_WORD}(?: (?:[A-Z]\. |(?:v[ao]n|de[lnr]?|d[aiu]|dos|la|le|bin|al) ){{0,2}}{_WORD}){{0,2}}"
_BETWEEN = "(?:, | and | & )"
_ROLE = r"\b(?:C[EOTF]O|(?:[Cc]o-?)?[Ff]ounders?|Dr|Prof|Mrs?|Ms)\b[.,:]? "
_INTRODUCED = rf"{_ROLE}|\b(?:(?:[Ff]ounded|[Ll]ed|[Rr]un|[Ss]tarted) by|I am|I['\u2019]m|[Mm]y name is) "
# At the start of a sentence or a list's item, after a role, or after an aside on the person before.
_PLACE = r"^[-*\u2022 ]*|[.;!] |\),? (?:and |& )?"
_NAMES = rf"{_NAME}(?:{_BETWEEN}{_NAME}){{0,5}}"
_SUBJECT = re.compile(
    rf"(?:(?P<role>{_INTRODUCED})|{_PLACE})(?!{_ROLE})(?=(?P<names>{_NAMES})(?P<after>.{{0,20}}))",
    re.MULTILINE,
)
_TOLD_OF = re.compile(
    r" (?:[a-z]+ed|is|was|has|had|are|were|have|met|ran|built|spent|sold|grew|holds|leads|runs|brings)\b"
    rf"| previously| ?\(|,? (?:[\u2013\u2014-] )?{_ROLE[:-1]}"
)
_NO_NAME = re.compile(
    r"\b(?:The|An?|We|Our|They|Their|He|She|His|Her|It|This|Both|All|Each|One|Two|Three|Four|Together|Before|After|"
    r"Then|Also|Previously|Formerly|Currently|Former|Ex|Serial|Senior|Chief|Head|Lead|Team|Solo|Technical|Engineer|"
    r"Manager|Director|Officer|Scientist|Advisor|Product|Software|University|School|College|Institute|Inc|Labs|"
    r"Second|First|Has|Have|Was|Co|PhD|Founder|[A-Z]{2,})s?\b"
)


def in_biography(text: str) -> list[str]:
    """Only a role or a verb shows that a single word is a name. Two words need only open a sentence."""
    found = []
    for subject in _SUBJECT.finditer(text):
        is_told_of = subject["role"] or _TOLD_OF.match(subject["after"])
        # In "Jane Roe, Goldman Sachs", what follows the comma is no second person.
        is_list = subject["names"] == text or (is_told_of and re.search(" and | & ", subject["names"]))
        for name in re.split(_BETWEEN, subject["names"] if is_list else subject["names"].split(", ")[0]):
            if not _NO_NAME.search(name) and (is_told_of or " " in name):
                found.append(name)
    return found


def mask(text: str, people: list[str]) -> str:
    """Each whole name, and each first or last name where it stands without another capitalised word."""
    whole = {person for person in people if " " in person}
    parts = {part for person in people for part in person.split() if part[0].isupper() and len(part) > 1}

    def masked(run: re.Match[str]) -> str:
        return (
            "[contact]" if all(word in parts or not word[0].isupper() for word in run[0].split()) else run[0]
        )

    for person in sorted(whole, key=lambda person: (-len(person), person)):
        text = text.replace(person, "[contact]")
    return re.sub(rf"\b(?!{_ROLE}){_NAME}", masked, text)
