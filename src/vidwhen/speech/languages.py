"""The languages that Whisper knows, as people and files name them."""

import re

from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import quote

# Whisper's own code, the English name, and any ISO 639-2 code that is not that name's beginning.
_TABLE = """
af afrikaans, am amharic, ar arabic, as assamese asm, az azerbaijani, ba bashkir bak,
be belarusian, bg bulgarian, bn bengali, bo tibetan bod, br breton, bs bosnian, ca catalan,
cs czech ces, cy welsh cym, da danish, de german deu, el greek ell, en english, es spanish,
et estonian, eu basque eus baq, fa persian fas farsi, fi finnish, fo faroese fao, fr french fra,
gl galician glg, gu gujarati, ha hausa, haw hawaiian, he hebrew, hi hindi, hr croatian hrv,
ht haitian hat, hu hungarian, hy armenian hye, id indonesian, is icelandic isl, it italian,
ja japanese jpn, jw javanese jv, ka georgian kat, kk kazakh, km khmer, kn kannada, ko korean,
la latin, lb luxembourgish ltz, ln lingala, lo lao, lt lithuanian, lv latvian lav,
mg malagasy mlg, mi maori mri, mk macedonian mkd, ml malayalam, mn mongolian, mr marathi,
ms malay msa may, mt maltese mlt, my burmese mya, ne nepali, nl dutch nld, nn nynorsk nno,
no norwegian nb nob, oc occitan oci, pa punjabi pan, pl polish, ps pashto pus, pt portuguese,
ro romanian ron rum, ru russian, sa sanskrit, sd sindhi snd, si sinhala, sk slovak slk slo,
sl slovenian slv, sn shona sna, so somali, sq albanian sqi, sr serbian srp, su sundanese,
sv swedish, sw swahili, ta tamil, te telugu, tg tajik tgk, th thai, tk turkmen tuk,
tl tagalog tgl fil, tr turkish, tt tatar, uk ukrainian, ur urdu, uz uzbek, vi vietnamese,
yi yiddish, yo yoruba, yue cantonese, zh chinese zho mandarin
"""
_ROWS = [row.split() for row in _TABLE.split(",")]
# Where names begin alike, the row that lists no other code owns that beginning.
_CODES = {row[1][:3]: row[0] for row in sorted(_ROWS, key=len, reverse=True)}
_CODES |= {name: row[0] for row in _ROWS for name in row}


def language_code(name: str) -> str | None:
    """Whisper's code for `de`, `deu`, `de-AT` or `German`."""
    return _CODES.get(re.split("[-_]", name.strip().lower())[0])


def require_language(name: object) -> str | None:
    """The code of a language that a user named. None names none."""
    if name is None:
        return None
    if not (code := language_code(str(name))):
        raise VidwhenError(
            f"{quote(str(name))} is not a language that Whisper knows. "
            "Give its code or its English name, such as de or German."
        )
    return code
