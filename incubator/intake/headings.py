"""What a column's heading says about its contents."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def words(heading: str) -> tuple[str, ...]:
    """In lower case and without accents: "oneLiner", "One-liner" and "one_liner" are the same words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", heading[:300])
    spaced = spaced.replace("'", "").replace("\u2019", "").replace("Linked In", "LinkedIn")
    letters = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+|[#%]", letters.casefold()))


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    return "".join(words(heading))


@lru_cache(maxsize=4096)
def _bare(heading: str) -> str:
    """Without a form's hints, as in "Description (max. 50 words)", or Salesforce's suffix."""
    return key(re.sub(r"\([^()]*\)|__c$", "", heading[:300])) or key(heading)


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
    "title,titel,titre,titulo,project,deal,opportunity,account,brand",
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
    "uuid,ref,reference,ref no,reference number,identifier,key,#,no,nr,number",
)
_CONTEXT = _ranks(
    "sector,industry,industries,category,vertical,tags,stage,status,round,country,city,location,region,hq,"
    "website,url,domain,founded,year,date,revenue,arr,mrr,growth,traction,team,team size,employees,ask,"
    "raising,funding,amount,valuation,source,notes,comments,market,customers,target customer,business model,"
    "competition,competitors,why now,risks"
)

_CHANNEL = re.compile(
    r"\b(e ?mails?|mailto|(tele|cell|mobile)?phones?|telefo+n(e|o|nummer)?|tel|fax|whats ?app|linkedin|skype|"
    r"telegram|we ?chat|twitter|facebook|instagram|calendly|courriel|correo|address(es)?|adress?e?|"
    r"anschrift|direccion|indirizzo|endereco|osoite|puhelin|street|strasse|zip|zipcode|postal|post ?code|plz|"
    r"телефон|почта|адрес|(we|to) (reach|contact) you)\b"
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
    "firstname,lastname,fullname,salutation,mobile,mobil,cell,handy,mail,kontakt,ansprechpartner,contacto,"
    "vorname,nachname,prenom,grunder,fondateur,fundador,ansprechpartnerin,grunderin,geschaftsfuhrer,"
    "kontaktperson,contactpersoon,contatto,contato,fondatore,контакт,контакты,контактное,фио,основатель,"
    "联系人,聯絡人,负责人,创始人,姓名,担当者,担当者名,代表者,代表者名,氏名"
)
_BESIDE_A_PERSON = _ranks(
    "name,names,first,last,full,given,family,your,primary,main,key,lead,secondary,associated,co,of,point,to,"
    "the,and,s,info,information,details,number,no,#,id,ids,title,job,role,deal,company,account,record,startup,"
    "organization,opportunity,team,board,work,referred,submitted,introduced,intro,sourced,created,modified,"
    "updated,added,user,1,2,3,4,5,лицо"
)
_BESIDE_A_CHANNEL = _ranks(
    "url,link,profile,page,handle,x,code,line,hq,home,office,business,registered,billing,mailing,direct,personal"
)
_PERSON_PHRASES = _ranks("full name,job title,deal lead")
_ASKS_FOR_PERSON = re.compile(
    r"\b(first|last|given|family|middle|your|your full) name$|^who (referred|introduced)\b"
)


def description_rank(heading: str) -> int | None:
    return _DESCRIPTIONS.get(_bare(heading))


def stand_in_rank(heading: str) -> int | None:
    """Headings that hold the description only in a file that has no better one."""
    return _STAND_INS.get(_bare(heading))


def asks_for_description(heading: str) -> bool:
    """A form's question, such as "Describe your company in one sentence"."""
    phrase = " ".join(words(heading))
    return bool(_ASKS_FOR_DESCRIPTION.search(phrase)) and not _ABOUT_SOMETHING_ELSE.search(phrase)


def name_rank(heading: str) -> int | None:
    return 0 if _ASKS_FOR_NAME.fullmatch(" ".join(words(heading))) else _NAMES.get(_bare(heading))


def id_rank(heading: str) -> int | None:
    return _IDS.get(_bare(heading))


def is_person(heading: str) -> bool:
    """A heading such as "Founder name" is, while "Founder background" and "Number of founders" are not."""
    parts = words(re.sub(r"\([^()]*\)", "", heading[:300]))
    if parts[:2] in (("number", "of"), ("no", "of"), ("#", "of")):
        return False
    if _bare(heading) in _PERSON_PHRASES or _ASKS_FOR_PERSON.search(" ".join(parts)):
        return True
    return any(part in _PERSON for part in parts) and all(
        p in _PERSON or p in _BESIDE_A_PERSON for p in parts
    )


@lru_cache(maxsize=4096)
def is_contact(heading: str) -> bool:
    phrase = " ".join(words(heading))
    return is_person(heading) or (bool(_CHANNEL.search(phrase)) and not _NOT_A_CHANNEL.search(phrase))


def is_only_contact(heading: str) -> bool:
    """A heading such as "Work phone" is, while "Phone repair" merely has the word in it."""
    rest = _CHANNEL.sub("", " ".join(words(heading))).split()
    return is_person(heading) or (
        is_contact(heading)
        and all(w in _PERSON or w in _BESIDE_A_PERSON or w in _BESIDE_A_CHANNEL for w in rest)
    )


def is_known(heading: str) -> bool:
    bare = _bare(heading)
    usual = any(bare in group for group in (_DESCRIPTIONS, _STAND_INS, _NAMES, _IDS, _CONTEXT))
    return usual or (len(words(heading)) <= 3 and "@" not in heading and is_only_contact(heading))
