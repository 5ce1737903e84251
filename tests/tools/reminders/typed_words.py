"""Small catalogues with the words that the owner types. Each entry has its German, Spanish and Russian."""

from babel.messages import Catalog
from babel.messages.pofile import write_po

from tools.core.text.catalogues import Language

CODES = ("de", "es", "ru")
TYPED = {
    "to, until": ("bis", "a, a las, hasta, hasta las", "до, по"),
    "from": ("von, ab", "de, de las, desde, desde las", "с, со"),
    "Monday": ("Montag", "lunes", "понедельника, понедельнику"),
    "Tuesday": ("Dienstag", "martes", "вторника, вторнику"),
    "Wednesday": ("Mittwoch", "miércoles", "среду, среды, среде"),
    "Thursday": ("Donnerstag", "jueves", "четверга, четвергу"),
    "Friday": ("Freitag", "viernes", "пятницу, пятницы, пятнице"),
    "Saturday": ("Sonnabend", "sábados", "субботу, субботы, субботе"),
    "Sunday": ("Sonntag", "domingos", "воскресенья, воскресенью"),
    "and": ("und", "y", "и"),
    "at": ("um", "a las, a la", "в"),
    "o'clock": ("Uhr", "h, horas, en punto", "ч, час, часа, часов"),
    "m, min, mins, minute, minutes": (
        "Min, Minute, Minuten",
        "minuto, minutos",
        "м, мин, минута, минуту, минуты, минут",
    ),
    "h, hour, hours": ("Std, Stunde, Stunden", "hora, horas", "ч, час, часа, часов"),
    "d, day, days": ("Tag, Tage, Tagen", "día, días", "д, дн, день, дня, дней"),
    "week, weeks": ("Woche, Wochen", "semana, semanas", "нед, неделя, неделю, недели, недель"),
    "working day, working days": (
        "Arbeitstag, Arbeitstage, Werktag, Werktage",
        "día laborable, días laborables, día hábil, días hábiles",
        "рабочий день, рабочих дня, рабочих дней",
    ),
    "of": ("of", "de", "of"),
    "one, two, three": (
        "ein, eins, eine, einer, einem, zwei, drei, vier, fünf, sechs, sieben, acht, neun, zehn, elf, zwölf",
        "un, una, dos, tres, cuatro, cinco, seis, siete, ocho, nueve, diez, once, doce",
        "один, одну, два, две, три, четыре, пять, шесть, семь, восемь, девять, десять, одиннадцать, двенадцать",
    ),
    "every": ("jeden, jede, jedes", "cada, todos los, todas las", "каждый, каждую, каждое, каждые"),
    "weekday": ("Wochentag, Arbeitstag, Werktag", "día laborable, días laborables", "будний день, рабочий день"),
    "daily, weekly, Mondays": (
        "täglich, wöchentlich, monatlich, jährlich, werktags, montags, dienstags, mittwochs, donnerstags, freitags,"
        " samstags, sonntags, alle zwei",
        "a diario, diariamente, semanalmente, mensualmente, entre semana, los lunes, los martes, los miércoles,"
        " los jueves, los viernes, los sábados, los domingos",
        "ежедневно, еженедельно, ежемесячно, ежегодно, по будням, по выходным, по понедельникам, по вторникам,"
        " по средам, по четвергам, по пятницам, по субботам, по воскресеньям",
    ),
    "next, the day after tomorrow, weekend, month": (
        "übermorgen, nächste, nächsten, nächster, nächstes, übernächste, übernächsten, kommende, kommenden,"
        " Wochenende, Monat, Monaten, Monatsende",
        "pasado mañana, próximo, próxima, que viene, siguiente, fin de semana, mes, meses",
        "послезавтра, следующий, следующую, следующей, следующее, следующем, на следующей, выходные, выходных,"
        " через неделю, месяц, месяца, месяцев, числа",
    ),
    "in the morning, at noon, in the evening, half past, quarter to": (
        "früh, morgens, Vormittag, vormittags, Mittag, mittags, Nachmittag, nachmittags, Abend, abends, Nacht, nachts,"
        " Mitternacht, halb, viertel, dreiviertel, gegen",
        "por la mañana, de la mañana, en la mañana, esta mañana, por la tarde, de la tarde, tarde, por la noche,"
        " de la noche, noche, de la madrugada, mediodía, medianoche, temprano, y media, y cuarto, menos",
        "утро, утром, утра, днём, дня, вечер, вечером, вечера, ночью, ночи, полдень, полночь, в обед, после обеда,"
        " половине, пол, четверть, в час, через час, полчаса",
    ),
    "today": ("heute", "hoy", "сегодня"),
    "tomorrow": ("morgen", "mañana", "завтра"),
    "sat, sun": ("so", "mar", "sat, sun"),
    "in": ("in", "en, dentro de", "через"),
    "on": ("am, den", "el", "в, во"),
    "by": ("bis, bis zum, bis spätestens", "hasta, antes de, antes del", "до, к, ко"),
    "off, no, none, never, false": ("aus, nein, nie, kein, keine", "apagado, desactivado, nunca, ninguno", "выкл, нет"),
    "on, yes, true": ("an, ein, ja", "sí, encendido, activado", "вкл, да"),
    "my, the, list, list of": (
        "mein, meine, die, Liste, Liste für",
        "mi, la, las, lista, lista de, lista del",
        "мой, список, список для",
    ),
    "shopping": (
        "Einkauf, Einkäufe, Einkaufen, Einkaufsliste, Einkaufszettel",
        "compra, compras",
        "покупки, покупок",
    ),
}
# What the preferences show. It is on purpose not all among the typed words.
SHOWN = {
    "off": ("aus", "desactivada", "выключено"),
    "on": ("an", "activada", "включено"),
    "none": ("keine", "ninguna", "не задано"),
    "{minutes} min": ("{minutes} Min.", "{minutes} min", "за {minutes} мин"),
}


def language(code, folder):
    column = CODES.index(code)
    catalogue = Catalog(code, fuzzy=False)
    for context, entries in (("typed", TYPED), (None, SHOWN)):
        for english, translations in entries.items():
            catalogue.add(english, translations[column], context=context)
    with (folder / f"{code}.po").open("wb") as file:
        write_po(file, catalogue)
    return Language(code, folder)
