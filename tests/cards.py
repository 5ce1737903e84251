"""vCards for tests, and the shapes in which common apps export them."""


def card(name, *lines, version="3.0"):
    """A line with an @ and no colon is an address."""
    rows = [line if ":" in line else f"EMAIL:{line}" for line in lines]
    return "\r\n".join(["BEGIN:VCARD", f"VERSION:{version}", f"FN:{name}", *rows, "END:VCARD", ""])


def save(world, name, *cards):
    """Put a file into the workspace's contacts folder."""
    path = world.workspace / "contacts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(each if isinstance(each, bytes) else each.encode() for each in cards))
    return path


APPLE = """BEGIN:VCARD
VERSION:3.0
PRODID:-//Apple Inc.//iPhone OS 18.2//EN
N:Müller;Jürgen;;Dr.;
FN:Dr. Jürgen Müller
NICKNAME:Jogi\\, JM
ORG:Müller\\, Roth & Co;Einkauf
item1.EMAIL;type=INTERNET:jm@example.net
item1.X-ABLabel:_$!<Other>!$_
item2.EMAIL;type=INTERNET;type=WORK;type=pref:Juergen@Example.org
TEL;type=CELL;type=VOICE;type=pref:\u202a+49\xa0170\xa05550101\u202c
TEL;type=WORK;type=FAX:+49 30 5550199
PHOTO;ENCODING=b;TYPE=JPEG:/9j/4AAQSkZJRgABAQAASABIAAD/4QBYRXhpZgAATU0AKgAAAAgAAgESAAMAAAAB
 AAEAAIdpAAQAAAABAAAAJgAAAAAAA6ABAAMAAAABAAEAAKACAAQAAAABAAA
BDAY;X-APPLE-OMIT-YEAR=1604:1604-03-09
END:VCARD
BEGIN:VCARD
VERSION:3.0
N:Choir
FN:Choir
X-ADDRESSBOOKSERVER-KIND:group
X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:1
END:VCARD
""".replace("\n", "\r\n").encode()

GOOGLE = """BEGIN:VCARD
VERSION:3.0
FN:Zoë Nakamura
N:Nakamura;Zoë;;;
EMAIL;TYPE=INTERNET;TYPE=HOME:zoe@example.com
TEL;TYPE=CELL:+1 202-555-0102
item1.ORG:Lumo
item1.X-ABLabel:
BDAY:--0229
NOTE:Met at the fair.\\nEMAIL: not this one
PHOTO:https://photos.example.com/contacts/AG6tpzE
 vXq
CATEGORIES:myContacts
END:VCARD
""".replace("\n", "\r\n").encode()

ANDROID = b"""BEGIN:VCARD
VERSION:2.1
N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=D0=98=D0=B2=D0=B0=D0=BD=D0=BE=D0=B2=D0=B0;=D0=9E=D0=BB=D1=8C=D0=B3=D0=B0;;;
FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=D0=9E=D0=BB=D1=8C=D0=B3=D0=B0=20=D0=98=D0=B2=D0=B0=D0=BD=D0=
=BE=D0=B2=D0=B0
X-ANDROID-CUSTOM:vnd.android.cursor.item/nickname;Olya;1;;;;;;;;;;;;;
TEL;CELL;PREF:+7 900 555-01-03
TEL;X-CUSTOM(CHARSET=UTF-8,ENCODING=QUOTED-PRINTABLE,=D0=94=D0=B0=D1=87=D0=B0):555-01-13
EMAIL;HOME:olga@example.org
PHOTO;ENCODING=BASE64;JPEG:/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAIBAQEBAQIBAQEC
 AgICAgQDAgICAgUEBAMEBgUGBgYFBgYGBwkIBgcJBwYGCAsICQoKCgoKBggLDAsKDAkKCg

BDAY:1985-07-21
END:VCARD
""".replace(b"\n", b"\r\n")

OUTLOOK = """BEGIN:VCARD
VERSION:2.1
N;LANGUAGE=pl;CHARSET=Windows-1250:Wałęsa;Łukasz
FN;CHARSET=Windows-1250:Łukasz Wałęsa
ORG:Nordbau;Sales
TEL;WORK;VOICE:(022) 555 01 04
LABEL;WORK;PREF;ENCODING=QUOTED-PRINTABLE:Prosta 1=0D=0A=
Tel: 5550000
X-MS-OL-DEFAULT-POSTAL-ADDRESS:2
BDAY:19701130
EMAIL;PREF;INTERNET:lukasz@example.net
PHOTO;TYPE=JPEG;ENCODING=BASE64:
 /9j/4AAQSkZJRgABAQEAYABgAAD/2wBDAAYEBQYFBAYGBQYHBwYIChAKCgkJChQODwwQFxQY

X-MS-OL-DESIGN;CHARSET=utf-8:<card xmlns="http://schemas.microsoft.com/office/outlook/12/electronicbusinesscards"/>
REV:20260105T101500Z
END:VCARD
""".replace("\n", "\r\n").encode("cp1250")
