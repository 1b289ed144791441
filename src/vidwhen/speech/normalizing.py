"""One form for the ways in which the same words are written: numbers, money, dates, spellings.

A library's full-text indexes store the result, so a change here needs a migration.
"""

import re

from eng import Target, TextFixer

from vidwhen.speech.folding import spaced
from vidwhen.speech.numerals import POINT, in_digits

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds", "¥": "yen", "₹": "rupees"}

_NUMBER, _SIGN = rf"\d+(?:{POINT}\d+)?", f"[{''.join(CURRENCIES)}]"
_SHORT_MONTH = "|".join([*(month[:3] for month in MONTHS), "sept"])
_LEAST_RESPELLED = 5  # letters; a shorter word may be another word in the other script


def normalized(text: str) -> str:
    """What the index of speech holds. "5km" is "5 km" there."""
    return re.sub(_NUMBER, r" \g<0> ", respelled(text))


def respelled(text: str) -> str:
    text = TextFixer(content=spaced(text), target=Target.US).apply()
    text = re.sub(r"\b(?:per ?cent[o]?|pour ?cent|por ci?ento|pro[zc]ent)\b|%", " percent ", text)
    text = re.sub(r"\b(\d{4}|\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d?)\b", _date, text)
    text = re.sub(rf"\b({_SHORT_MONTH})\b(?=\.? \d)|(?<=\d )({_SHORT_MONTH})\b", _month, text)
    text = re.sub(r"(?<=\d:\d\d):(?=\d\d)", " ", text)  # a clock's seconds
    text = in_digits(text)
    if not re.search(r"\d", text):
        return text
    text = re.sub(r"\b(\d) +(\d) +(\d) +(\d)(?= +年)", r"\1\2\3\4", text)  # said digit by digit
    text = re.sub(r"(?<=\d) ?(?:o['\u2019 ]?clock\b|([ap])\.m\b\.?)", _time_of_day, text)
    text = re.sub(rf"({_SIGN}) ?({_NUMBER})|(?<=\d) ?({_SIGN})", _money, text)
    return re.sub(r"\b(\d+) (dollar|euro|pound)s?(?: and)? (\d\d?) (?:cents|pence)", _change, text)


def spellings(text: str) -> list[str]:
    """It, and how else it is written where one word cannot tell the language.

    Serbian has two alphabets, and German writes ue for ü.
    """
    from cyrtranslit import to_cyrillic, to_latin

    others, lower = list[str](), text.lower()
    if sum(map(str.isalpha, text)) >= _LEAST_RESPELLED:
        others += [to_latin(lower, "sr"), to_cyrillic(lower, "sr")]
        others += [re.sub("([äöü])", r"\1e", lower), re.sub(r"\w{6,}", _umlauts, lower)]
    return [text, *(other for other in dict.fromkeys(others) if other != lower)]


def _umlauts(word: re.Match[str]) -> str:
    return re.sub(r"(?<![aegq])([aou])e(?=\w)(?![sd]$)", r"\1", word[0])


def _date(date: re.Match[str]) -> str:
    """Unless it cannot be told which is the day, or it is no date."""
    first, mark, second, third = date.groups()
    if len(first) == 4:
        year, month, day = first, second, third
    elif int(second) > 12:
        month, day, year = first, second, third
    elif mark == "." or int(first) > 12 or first == second:
        day, month, year = first, second, third
    else:
        return date[0]
    is_date = len(year) == 4 and 1 <= int(month) <= 12 and 1 <= int(day) <= 31
    return f"{MONTHS[int(month) - 1]} {day}, {year}" if is_date else date[0]


def _month(short: re.Match[str]) -> str:
    return next(month for month in MONTHS if month.startswith(short[0]))


def _time_of_day(ending: re.Match[str]) -> str:
    return f" {ending[1]}m" if ending[1] else ""


def _money(amount: re.Match[str]) -> str:
    return f" {amount[2] or ''} {CURRENCIES[amount[1] or amount[3]]} "


def _change(amount: re.Match[str]) -> str:
    return f"{amount[1]}{POINT}{amount[3].zfill(2).rstrip('0')} {amount[2]}s"
