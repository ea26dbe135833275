"""What a column's heading says about its contents."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache


@lru_cache(maxsize=4096)
def words(heading: str) -> tuple[str, ...]:
    """A heading's words, without case or accents: "oneLiner" and "One-liner" have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", heading[:300])
    spaced = spaced.replace("'", "").replace("\u2019", "").replace("Linked In", "LinkedIn")
    letters = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+|[#%]", letters.casefold()))


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    return "".join(words(heading))


# A CRM puts the record before its field: "Parent Record > Name", "Deal - Title", "company.description".
_PARENT = re.compile(
    r"(?:parent[ _]?)?(?:record|entry|deal|opportunity|company|organi[sz]ation|account|startup|parent)s?"
    r" ?(?:->|[>:./\u2192]| [\u2013-] ) ?(?=\w)",
    re.IGNORECASE,
)


def _without_hints(heading: str) -> str:
    """Such as a form's "(max. 50 words)", or Salesforce's suffix."""
    return re.sub(r"\([^()]*\)|__c$", "", heading[:300])


def _rank(ranks: dict[str, int], heading: str) -> int | None:
    rank = ranks.get(key(_without_hints(heading)) or key(heading))
    if rank is None and (parent := _PARENT.match(heading[:300])):
        return _rank(ranks, heading[parent.end() : 300])
    return rank


def phrase(heading: str) -> str:
    return " ".join(words(heading))


def made_of(heading: str, core: Container[str], beside: Container[str]) -> bool:
    """Whether it has a word of `core`, and otherwise only numbers and words of `beside`."""
    parts = words(_without_hints(heading))
    return any(p in core for p in parts) and all(p in core or p in beside or p.isdigit() for p in parts)


def _ranks(*groups: str) -> dict[str, int]:
    return {key(heading): rank for rank, group in enumerate(groups) for heading in group.split(",")}


def _of_a_company(*nouns: str) -> str:
    owners = ("company", "organization", "organisation", "org", "startup", "business", "account", "venture")
    return ",".join(f"{owner} {noun},{noun} of {owner}" for noun in nouns for owner in owners)


# Short before long, which is the order in which they are joined.
_DESCRIPTIONS = _ranks(
    "one liner,1 liner,one line,one line pitch,one line description,one sentence pitch,tagline,headline,"
    "short description,description short,short desc,brief description,short pitch,blurb,kurzbeschreibung,"
    + _of_a_company("one liner", "tagline"),
    "summary,pitch,elevator pitch,idea,ideas,concept,abstract,synopsis,executive summary,idea summary,idee,"
    "resumen,zusammenfassung," + _of_a_company("summary", "pitch", "idea", "ideas"),
    "description,descriptions,desc,descr,about,about us,overview,what they do,what it does,what we do,"
    "idea description,deal description,product description,project description,beschreibung,descripcion,"
    "descricao,descrizione,beschrijving,omschrijving,beskrivning,beskrivelse,kuvaus,opis,popis,описание,"
    "描述,简介,概要,説明," + _of_a_company("description", "overview"),
    "long description,description long,full description,detailed description,long desc",
)
_STAND_INS = _ranks("problem", "solution,product,value proposition,details,text,body,content")
_ASKS_FOR_DESCRIPTION = re.compile(
    r"\b(description|describe|one liner|elevator pitch|tell us about|"
    r"what (does|do|is|are) .*(do|building|make))\b"
)
_ABOUT_SOMETHING_ELSE = re.compile(
    r"\b(team|founders?|yourself|job|role|industry|sector|market|customers?|traction|stage|status|round|"
    r"funding|competitors?|competition|risks?|length|date|url|link)\b"
)
# The best first. Beside a company's name, a plain "Name" is a person's.
_NAMES = _ranks(
    _of_a_company("name") + ",name of your company,name of your startup,your company name,firmenname",
    "company,companies,startup,startups,organization,organisation,org,venture,portfolio company,firm,firma,"
    "unternehmen,entreprise,societe,empresa,azienda,bedrijf,foretag,компания,公司,会社名",
    "idea name,idea title,project name,project title,product name,deal name,opportunity name,legal name",
    "name,nom,nombre,nome,naam,namn,navn,nazwa,название,名称",
    "title,titel,titre,titulo,project,deal,opportunity,account,brand,record,parent record",
)
PLAIN_NAME = _NAMES["name"]
_ASKS_FOR_NAME = re.compile(
    r"(what ?i?s )?(the name of (your|the) {0}|(your|the) {0}s? (name|called))".format(
        "(company|startup|business|venture|project|organi[sz]ation)"
    )
)
_IDS = _ranks(
    "id,record id,idea id,deal id,crm id,source id,opportunity id,application id,submission id,"
    + _of_a_company("id"),
    "lead id,entry id,response id,respondent id,item id,row id,applicant id,application number,deal number",
    "uuid,ref,reference,ref no,reference number,identifier,key,#,no,nr,number",
)
_CONTEXT = _ranks(
    "sector,industry,industries,category,vertical,tags,stage,status,round,country,city,location,region,hq,"
    "website,url,domain,founded,year,date,revenue,arr,mrr,growth,traction,team,team size,employees,ask,"
    "raising,funding,amount,valuation,source,notes,comments,market,customers,target customer,business model,"
    "competition,competitors,why now,risks"
)

_BESIDE_OURS = ("ai", "llm", "incubator", "screen", "screening", "our", "deal", "record", "parent", "entry")
_COUNTERS = _ranks("#,no,nr,n,num,number,row,row id,row no,row number,index,s no,sr no,sl no,unnamed 0")

_CHANNEL = re.compile(
    r"\b(e ?mails?|mailto|(tele|cell|mobile)?phones?|telefo+n(e|o|nummer)?|tel|fax|whats ?app|linkedin|skype|"
    r"telegram|we ?chat|twitter|facebook|instagram|calendly|courriel|correo|address(es)?|adress?e?|"
    r"anschrift|direccion|indirizzo|endereco|osoite|puhelin|street|strasse|zip|zipcode|postal|post ?code|plz|"
    r"latitude|longitude|телефон|почта|адрес|(we|to) (reach|contact) you)\b"
    # These scripts put no space between words.
    r"|电话|電話|手机|手機|邮箱|郵箱|微信|地址|住所|連絡先|联系方式|メール"
)
_NOT_A_CHANNEL = re.compile(
    r"\b(followers|subscribers|users|count|rate|revenue|(web|website|site) address|"
    r"(you|they|it|to) address)\b"
)
_PERSON = _ranks(
    "contact,contacts,poc,person,people,founder,founders,cofounder,cofounders,ceo,cto,coo,cfo,owner,partner,"
    "analyst,associate,assignee,assigned,applicant,submitter,referrer,introducer,author,by,members,surname,"
    "entrepreneur,entrepreneurs,entrepreneuer,presenter,presenters,pitcher,pitchers,inventor,inventors,"
    "firstname,lastname,fullname,salutation,mobile,mobil,cell,handy,mail,kontakt,ansprechpartner,contacto,"
    "vorname,nachname,prenom,grunder,fondateur,fundador,ansprechpartnerin,grunderin,geschaftsfuhrer,"
    "kontaktperson,contactpersoon,contatto,contato,fondatore,контакт,контакты,контактное,фио,основатель,"
    "联系人,聯絡人,负责人,创始人,姓名,担当者,担当者名,代表者,代表者名,氏名"
)
_BESIDE_A_PERSON = _ranks(
    "name,names,first,last,full,given,family,your,primary,main,key,lead,secondary,associated,co,of,point,to,"
    "the,and,s,info,information,details,number,no,#,id,ids,title,job,role,deal,company,account,record,startup,"
    "organization,opportunity,team,board,work,referred,submitted,introduced,intro,sourced,created,modified,"
    "updated,added,user,parent,recipient,respondent,лицо"
)
_BESIDE_A_CHANNEL = _ranks(
    "url,link,profile,page,handle,x,code,line,hq,home,office,business,registered,billing,mailing,direct,personal"
)
_PERSON_PHRASES = _ranks("full name,job title,deal lead")
_ASKS_FOR_PERSON = re.compile(
    r"\b(first|last|given|family|middle|your|your full) name$|^who (referred|introduced)\b"
)


def description_rank(heading: str) -> int | None:
    return _rank(_DESCRIPTIONS, heading)


def stand_in_rank(heading: str) -> int | None:
    """Headings that hold the description only in a file that has no better one."""
    return _rank(_STAND_INS, heading)


def asks_for_description(heading: str) -> bool:
    """A form's question, such as "Describe your company in one sentence"."""
    text = phrase(heading)
    return bool(_ASKS_FOR_DESCRIPTION.search(text)) and not _ABOUT_SOMETHING_ELSE.search(text)


def name_rank(heading: str) -> int | None:
    return 0 if _ASKS_FOR_NAME.fullmatch(phrase(heading)) else _rank(_NAMES, heading)


def id_rank(heading: str) -> int | None:
    return _rank(_IDS, heading)


def is_counter(heading: str) -> bool:
    return not heading or key(heading) in _COUNTERS


def as_ours(heading: str) -> str:
    """The heading as `deals.csv` would spell it: "AI Score (low)" may be a CRM's field for `score_low`."""
    parts = words(re.sub(r"__c$|\(column \d+\)$", "", heading))
    return "_".join(word for word in parts if word not in _BESIDE_OURS)


def is_person(heading: str) -> bool:
    """A heading such as "Founder name" is, while "Founder background" and "Number of founders" are not."""
    text = phrase(_without_hints(heading))
    if text.startswith(("number of ", "no of ", "# of ")):
        return False
    if key(text) in _PERSON_PHRASES or _ASKS_FOR_PERSON.search(text):
        return True
    return made_of(heading, _PERSON, _BESIDE_A_PERSON)


@lru_cache(maxsize=4096)
def is_contact(heading: str) -> bool:
    text = phrase(heading)
    return is_person(heading) or (bool(_CHANNEL.search(text)) and not _NOT_A_CHANNEL.search(text))


def is_only_contact(heading: str) -> bool:
    """A heading such as "Work phone" is, while "Phone repair" merely has the word in it."""
    rest = _CHANNEL.sub("", phrase(heading)).split()
    return is_person(heading) or (
        is_contact(heading)
        and all(w in _PERSON or w in _BESIDE_A_PERSON or w in _BESIDE_A_CHANNEL for w in rest)
    )


def is_known(heading: str) -> bool:
    usual = any(
        _rank(group, heading) is not None for group in (_DESCRIPTIONS, _STAND_INS, _NAMES, _IDS, _CONTEXT)
    )
    return usual or (len(words(heading)) <= 3 and "@" not in heading and is_only_contact(heading))
