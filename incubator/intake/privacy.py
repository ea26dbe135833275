"""Which columns a judge may not see, by their headings and their values."""

import re
from collections import Counter

from incubator.intake import contacts, headings
from incubator.intake.grid import Row
from incubator.intake.sample import Column, attachments
from incubator.intake.sheet import Withheld

IN_WORDS: dict[Withheld, str] = {
    "contact": "contact details",
    "trait": "personal traits",
    "verdict": "the fund's own verdicts",
    "activity": "CRM activity",
    "attachment": "attachments",
    "key": "internal ids",
    "hidden": "hidden columns",
    "dropped": "asked",
}


def _words(text: str) -> set[str]:
    return set(text.split())


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_OF_A_RECORD = _words(
    "the of in to by for is our my parent record entry list deal lead opportunity company account"
)
_STATUS = _words("status disposition decision verdict outcome result relationship lifecycle pipeline funnel")
_VERDICT = _STATUS | _words(
    "got invested passed pass rejected rejection declined decline accepted shortlisted shortlist selected "
    "won lost recommendation vote votes rating score rank priority probability conviction grade opinion "
    "view assessment evaluation entscheidung bewertung statut estado"
)
_BESIDE_A_VERDICT = _OF_A_RECORD | _words(
    "final overall total average avg internal current ic committee partner partners analyst reviewer judge "
    "fund investment application review screening portfolio funding funded stage reason reasons why we "
    "closed win fit thesis team market product date notes name label previous"
)
# These describe the company, although each word could be part of a verdict's heading.
_OF_THE_COMPANY = _any_of("(funding|product|team|market) (status|pipeline|view)")
_DECIDED = _any_of(
    "pass(ed)?|invested|declined|rejected|portfolio|(closed )?(won|lost)|term sheet|(due )?diligence|dd|ic|"
    "screen(ing|ed)|shortlist(ed)?|(dis)?qualified|contacted|(first|partner|intro) (call|meeting)|on hold|"
    "(in|under) review|watch ?list|not a fit|too early"
)
# What `deals.csv` says, under its headings or in its words.
_OUR_HEADINGS = re.compile(
    r"score(_.+)?|verdict|rank|opinions|reason|question|(failed|unknown)_rules|near_cut|"
    "not_checked|previous_(rank|verdict)"
)
_OUR_VALUES = re.compile(r"meet|ask|pass|excluded|unread|memos/.+\.html")
_OUR_REASONS = re.compile(r"\d of \d+ investors would meet|Fails the must-have|Falls under the exclusion")
# A field's past, as in '"Stage" Previous Values', "Status history" or 'Date entered "Closed lost"'.
_FIELD_HISTORY = _any_of(
    "(previous|prior|old|new|past) values?$|changed (at|by|on|date)$|^date (entered|exited)|"
    "(cumulative|latest) time in|(previous|prior|old|past|last|furthest) (deal |lead )?(stages?|status)$|"
    "(stage|status|field) (history|changes?|log)$|(connection|relationship) strength|strongest connection"
)
_FUNDING_STAGE = _any_of(
    "(pre.?)?(seed|revenue|launch|product)|series [a-h]|angel|bridge|growth|early|late|idea|prototype|mvp|"
    "beta|pilot|launched|live|bootstrapped"
)
_TERMS = _any_of("deals?|invest(ment|ed)|equity|loan|che(ck|que)|ownership|terms")
_TRAIT = _any_of(
    "gender|sex|pronouns?|race|racial|ethnic(ity)?|religion|nationality|citizenship|disabilit(y|ies)|"
    r"veterans?|lgbt\w*|sexual|marital|birth(day|date)?|dob|age|female|wom[ae]n|minority|underrepresented|"
    r"bipoc|diversity|diverse|(black|latinx?|hispanic) (found|led|own)\w*|geschlecht|sexe|genero"
)
_NOT_A_PERSONS = _any_of(
    "(company|business|startup) age|age of (the )?(company|business)|customers?|users?|audience|market|"
    "target|patients?"
)
_GENDER = _any_of("(fe)?male|m[ae]n|wom[ae]n|non.?binary|mixed( team)?")
_ACTIVITY = _words(
    "created creation create modified updated update edited changed added submitted submission received "
    "recorded contacted activity activities interaction interactions touch touchpoint meeting meetings "
    "timestamp days duration entered viewed opened synced close followup follow reminder step steps task "
    "tasks progress finished"
)
_BESIDE_ACTIVITY = _OF_A_RECORD | _words(
    "last first next latest recent most date time times at on since number # no stage status current up "
    "expected seconds total sales due logged"
)
_OWN_WORDS = {"progress", "update", "latest update", "activity", "activities", "submission"}
_LAST_CONTACT = _any_of(
    "(last|first|next) (contact|e ?mail|call|event|seen)|time in (current )?stage|stage change"
)
_COUNT = re.compile(r"\d{1,4}(\.0?)?")
_MOMENT = re.compile(r"\w{1,9}[-/. ]\w{1,9},?[-/. ]\d{1,4},?[ T](?!0?0:00)\d\d?:\d\d.{0,20}")
_FILES = _any_of(
    "decks?|attachments?|files?|uploads?|documents?|slides|presentation|pitch|pitchdeck|one pager"
)
_FILE_HOST = _any_of(r"docsend\.com|(drive|docs)\.google\.com|dropbox\.com|pitch\.com")
_ANOTHERS_ID = _any_of("owner|user|contact|person|by|tax|vat|collector|form|survey|stage|pipeline")
_PEOPLE = _any_of(
    r"(co ?)?founders?|founding|team|ceo|cto|entrepreneurs?|bios?|biograph\w+|yourself|yourselves"
)
_CAREER = _any_of(
    r"ex|former(ly)?|previously|ph\.?d|mba|years?|degree|alum\w*|engineer|scientist|worked|led|built|ran|"
    "founded|sold|studied|spent|was|were|has|have"
)


def withheld_as(column: Column) -> Withheld | None:
    if column.hidden:
        return "hidden"
    if re.match(r"_\w+\.", column.heading):  # An API's own bookkeeping, such as "_links.self".
        return "key"
    if _holds_our_results(column) or _FIELD_HISTORY.search(headings.phrase(column.heading)):
        return "activity" if _holds_activity(column) else "verdict"
    if _holds_attachments(column):
        return "attachment"
    if headings.description_rank(column.heading) is not None or headings.asks_for_description(column.heading):
        return None
    if column.is_keys or headings.words(column.heading)[-1:] == ("id",):
        return "key"
    if _holds_traits(column):
        return "trait"
    if _holds_verdicts(column):
        return "verdict"
    if _holds_activity(column):
        return "activity"
    return "contact" if _holds_contacts(column) and not is_biography(column) else None


def counts_rows(column: Column) -> bool:
    """Such a number is another company's once the list is sorted, so it is no id."""
    return headings.is_counter(column.heading) and column.is_unique and column.mostly(_COUNT.fullmatch)


def holds_people(column: Column, *, beside_a_name: bool) -> bool:
    """Whether a column lists people. Ask it once the company's name is chosen."""
    if headings.name_rank(column.heading) == headings.PLAIN_NAME and beside_a_name:
        return True
    if not column.heading:
        return column.mostly(contacts.is_personal_name)
    return column.matches_addresses or (_is_about_people(column) and column.mostly(_is_list_of_names))


def names_people(column: Column) -> bool:
    return headings.is_person(column.heading) or _is_about_people(column)


def is_biography(column: Column) -> bool:
    """Whether a column tells of the founders' careers, and does not merely list their names."""
    if not _is_about_people(column):
        return False
    told = sum(bool(_CAREER.search(value)) or _reads_as_sentence(value) for value in column.values)
    return (
        column.is_words and 3 * told >= len(column.values) and not column.mostly(contacts.is_contact_detail)
    )


def is_foreign_id(column: Column) -> bool:
    return bool(_ANOTHERS_ID.search(headings.phrase(column.heading))) or headings.is_contact(column.heading)


def follows_verdict(column: Column, verdicts: list[Column], rows: list[Row]) -> bool:
    """The terms of a deal give its verdict away, by being filled in only where there was one."""
    if len(column.sample) < 3 or not _TERMS.search(headings.phrase(column.heading)):
        return False
    for verdict in verdicts:
        beside = Counter(row.cell(verdict.index) for row in rows if row.cell(column.index))
        value, count = beside.most_common(1)[0]
        everywhere = sum(row.cell(verdict.index) == value for row in rows)
        if value and count >= 0.95 * beside.total() and everywhere < 0.8 * len(rows):
            return True
    return False


def status_column(columns: list[Column]) -> Column | None:
    """The one that best says where each company stands with the fund."""
    found = [column for column in columns if column.is_words and _holds_verdicts(column)]
    ranked = [s for s in found if s.mostly(_DECIDED.fullmatch)]
    ranked += [s for s in found if {*_STATUS, "stage"}.intersection(headings.words(s.heading)[-1:])]
    return next(iter(ranked), None)


def _holds_our_results(column: Column) -> bool:
    heading = headings.as_ours(column.heading)
    if heading == "change" and column.mostly(lambda value: value.lower() in ("new", "changed", "same")):
        return True
    return bool(
        _OUR_HEADINGS.fullmatch(heading)
        or column.mostly(lambda value: _OUR_VALUES.fullmatch(value.lower()))
        or any(map(_OUR_REASONS.search, column.values))
    )


def _holds_attachments(column: Column) -> bool:
    """A link counts under a deck's heading or to a host of files. A company's website does not."""
    if not column.mostly(attachments):
        return False
    is_file = column.mostly(
        lambda value: re.search(r"(?i)\.(pdf|pptx?|key|docx?)\b", value) or _FILE_HOST.search(value)
    )
    is_named = column.mostly(lambda value: not value.startswith("http"))
    return is_file or is_named or bool(_FILES.search(headings.phrase(column.heading)))


def _holds_traits(column: Column) -> bool:
    heading = headings.phrase(column.heading)
    if _NOT_A_PERSONS.search(heading) or column.mostly(_reads_as_sentence):
        return False
    return bool(_TRAIT.search(heading)) or column.mostly(_GENDER.fullmatch)


def _holds_verdicts(column: Column) -> bool:
    heading = headings.phrase(column.heading)
    if column.mostly(_is_decided):
        return True
    if heading in ("deal", "funded", "invest", "investment"):
        return all(re.fullmatch("[01yn]|yes|no|true|false", value, re.IGNORECASE) for value in column.values)
    # "Stage" and "Status" say either how far the company has come, or how far the fund has.
    if headings.made_of(column.heading, {"stage", "status"}, _OF_A_RECORD | {"current", "investment"}):
        if any(_DECIDED.fullmatch(value) for value in column.values):
            return True
        is_the_funds = re.search("status|deal|lead|opportunity", heading)
        return bool(is_the_funds) and not column.mostly(_FUNDING_STAGE.search)
    # Alone, "Pipeline" and "Result" also head a company's account of its sales or trials.
    if _OF_THE_COMPANY.search(heading) or (heading in ("pipeline", "result") and column.is_prose):
        return False
    return headings.made_of(column.heading, _VERDICT, _BESIDE_A_VERDICT)


def _is_decided(value: str) -> bool:
    """Whether a value is one of the fund's stages, or a trail of them such as "New, Partner meeting"."""
    trail = [stage.strip() for stage in re.split(r"[,;>|\u2192]|->", value)]
    return 2 * sum(bool(_DECIDED.fullmatch(stage)) for stage in trail) > len(trail) - ("New" in trail)


def _holds_activity(column: Column) -> bool:
    heading = headings.phrase(column.heading)
    # Alone, these words also head a company's own news, if it is told in words.
    if heading in _OWN_WORDS and column.is_words:
        return False
    if headings.made_of(column.heading, _ACTIVITY, _BESIDE_ACTIVITY) or _LAST_CONTACT.search(heading):
        return True
    return column.mostly(_MOMENT.fullmatch) and "found" not in heading


def _holds_contacts(column: Column) -> bool:
    # "What problem does it address?" has the word, but its answers are sentences.
    if headings.is_only_contact(column.heading) or (
        headings.is_contact(column.heading) and not column.mostly(_reads_as_sentence)
    ):
        # "Founders: 2" and "Mobile: yes" reach nobody.
        return not all(re.fullmatch(r"\d\d?|yes|no|true|false", v, re.IGNORECASE) for v in column.values)
    return headings.name_rank(column.heading) is None and column.mostly(contacts.is_contact_detail)


def _is_about_people(column: Column) -> bool:
    return bool(_PEOPLE.search(headings.phrase(column.heading)))


def _is_list_of_names(value: str) -> bool:
    return (
        len(contacts.personal_names(value)) > 1
        and not _CAREER.search(value)
        and not _reads_as_sentence(value)
    )


def _reads_as_sentence(value: str) -> bool:
    plain_words = sum(word.islower() and word.isalpha() for word in value.split())
    return plain_words >= 4 and not contacts.is_address(value)
