"""What the language of a text means for the numbers in it."""

import re
from enum import Enum

from tokengeo.studies.questions.answers.numerals import Numeral, as_number


class Language(Enum):
    """Each is known by its commonest words, or by its letters."""

    ENGLISH = re.compile(
        r"\b(?:the|is|are|was|has|have|of|and|to|it|he|she|they|we|that|how|what|so|answer)\b", re.I
    )
    DECIMAL_COMMA = re.compile(
        r"\b(?:der|das|und|ist|sind|wie|antwort|el|la|es|que|una|tiene|respuesta|les?|et|une|de|il"
        r"|elle|di|che|risposta|uma|resposta|het|een|och|nie|jest|bir|yang|adalah)\b"
        r"|(?-i:[À-ÖØ-öø-ɏЀ-ԯḀ-ỿ]){1,4}",
        re.IGNORECASE,
    )
    DECIMAL_POINT = re.compile(r"\b(?:kwa|jibu)\b|[\u0590-\u1dff\u3040-\ud7af]{1,4}", re.IGNORECASE)


_GROUP_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH_DECIMAL_COMMA = re.compile(r"\d+,\d+|\d{1,3}(?:[. ]\d{3})+(?:,\d+)?")
# Words after digits that make another number of them, such as thousands or a fraction.
_SCALE = re.compile(
    r" ?(?:[十百千万萬亿億兆만천억割成半\ufffd]|分[之の]|mil|mio|mrd|bil|tausend|тыс|мл[нр]|милли"
    r"|ribu|juta|nghìn|triệu|หมื่น|แสน|ล้าน|พัน|হাজার|লক্ষ|লাখ|हज़?ार|लाख|లక్ష|వేల)",
    re.IGNORECASE,
)
_DENIAL = re.compile("では(?:ない|あり)|じゃない|아니|아닙")  # which follows the number there


def language_of(*texts: str) -> Language | None:
    """That of the first text that shows one."""
    for text in texts:
        counts = {language: len(language.value.findall(text)) for language in Language}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
    return None


def value_in(language: Language | None, numeral: Numeral) -> str | None:
    """None where it is in doubt, since models write English numbers in other languages too."""
    if language in (None, Language.ENGLISH):
        return numeral.value
    if _SCALE.match(numeral.after) or _DENIAL.search(numeral.after):
        return None
    digits = numeral.digits
    if language is Language.DECIMAL_POINT:
        return numeral.value
    if _GROUP_OR_DECIMALS.fullmatch(digits):
        # Decimals would not end in a zero.
        plain = re.sub("[.,]", "", digits) if digits.endswith("0") else ""
    elif _WITH_DECIMAL_COMMA.fullmatch(digits):
        plain = re.sub("[. ]", "", digits).replace(",", ".")
    else:
        return numeral.value
    return as_number(numeral.written.replace(digits, plain))
