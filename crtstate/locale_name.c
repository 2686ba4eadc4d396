/* Locale names as people write them: language[_country][.charset][@modifier], where Windows has
 * English words, three-letter codes and code pages. The tables are C: crt_* never enters Go. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "ts_state.h"

/* A row is a value, then the spellings that stand for it, in lower case and without punctuation. */
static const char *const languages[] = {
    "ar_SA ar arabic ara",
    "bg_BG bg bulgarian bgr",
    "ca_ES ca catalan cat",
    "cs_CZ cs czech csy",
    "da_DK da danish dan",
    "de_DE de german deu",
    "de_AT germanaustrian dea",
    "de_CH germanswiss swiss des",
    "el_GR el greek ell",
    "en_US en english american americanenglish englishamerican englishus englishusa us usa enu",
    "en_AU australian englishaus ena",
    "en_CA canadian englishcan enc",
    "en_GB englishuk eng",
    "en_NZ englishnz enz",
    "es_ES es spanish spanishmodern esp esn",
    "es_MX spanishmexican esm",
    "et_EE et estonian eti",
    "fa_IR fa persian farsi far",
    "fi_FI fi finnish fin",
    "fr_FR fr french fra",
    "fr_BE frenchbelgian frb",
    "fr_CA frenchcanadian frc",
    "fr_CH frenchswiss frs",
    "he_IL he hebrew heb",
    "hi_IN hi hindi hin",
    "hr_HR hr croatian hrv",
    "hu_HU hu hungarian hun",
    "id_ID id indonesian ind",
    "is_IS is icelandic isl",
    "it_IT it italian ita",
    "it_CH italianswiss its",
    "ja_JP ja japanese jpn",
    "ko_KR ko korean kor",
    "lt_LT lt lithuanian lth",
    "lv_LV lv latvian lvi",
    "nb_NO nb no norwegian norwegianbokmal nor",
    "nl_NL nl dutch nld",
    "nl_BE dutchbelgian belgian nlb",
    "nn_NO nn norwegiannynorsk non",
    "pl_PL pl polish plk",
    "pt_PT pt portuguese ptg",
    "pt_BR portuguesebrazilian ptb",
    "ro_RO ro romanian rom",
    "ru_RU ru russian rus",
    "sk_SK sk slovak sky",
    "sl_SI sl slovenian slv",
    "sr_RS sr serbian",
    "sv_SE sv swedish sve",
    "th_TH th thai tha",
    "tr_TR tr turkish trk",
    "uk_UA uk ukrainian ukr",
    "vi_VN vi vietnamese vit",
    "zh_CN zh zhhans chinese chinesesimplified chs",
    "zh_TW zhhant chinesetraditional cht",
    NULL,
};

static const char *const countries[] = {
    "AR argentina arg",
    "AT austria aut",
    "AU australia aus",
    "BE belgium bel",
    "BG bulgaria bgr",
    "BR brazil bra",
    "CA canada can",
    "CH switzerland che",
    "CN china prchina peoplesrepublicofchina chn hanscn",
    "CZ czechia czechrepublic czech cze",
    "DE germany deu",
    "DK denmark dnk",
    "EE estonia est",
    "ES spain esp",
    "FI finland fin",
    "FR france fra",
    "GB unitedkingdom greatbritain britain england uk gbr",
    "GR greece grc",
    "HK hongkong hongkongsar hkg hanthk",
    "HR croatia hrv",
    "HU hungary hun",
    "ID indonesia idn",
    "IE ireland irl",
    "IL israel isr",
    "IN india ind",
    "IR iran irn",
    "IS iceland isl",
    "IT italy ita",
    "JP japan jpn",
    "KR korea southkorea kor",
    "LT lithuania ltu",
    "LU luxembourg lux",
    "LV latvia lva",
    "MX mexico mex",
    "NL netherlands holland nld",
    "NO norway nor",
    "NZ newzealand nzl",
    "PL poland pol",
    "PT portugal prt",
    "RO romania rou",
    "RS serbia srb",
    "RU russia rus",
    "SA saudiarabia sau",
    "SE sweden swe",
    "SG singapore sgp",
    "SI slovenia svn",
    "SK slovakia slovak svk",
    "TH thailand tha",
    "TR turkey turkiye tur",
    "TW taiwan twn hanttw",
    "UA ukraine ukr",
    "US unitedstates america usa",
    "VN vietnam vnm",
    "ZA southafrica zaf",
    NULL,
};

/* The value lists the charsets to try. An empty one is the locale's traditional charset. */
#define ANY_CHARSET "UTF-8,,ISO-8859-1"
static const char *const charsets[] = {
    "UTF-8 utf8 65001 cp65001",
    ANY_CHARSET " acp ocp",
    "TIS-620,UTF-8 874",
    "SJIS,UTF-8 932",
    "GBK,UTF-8 936",
    "EUC-KR,UTF-8 949",
    "BIG5,UTF-8 950",
    "CP1250,UTF-8 1250",
    "CP1251,UTF-8 1251",
    "CP1252,ISO-8859-1,UTF-8 1252 28591",
    "CP1253,UTF-8 1253",
    "CP1254,ISO-8859-9,UTF-8 1254",
    "CP1255,UTF-8 1255",
    "CP1256,UTF-8 1256",
    "CP1257,UTF-8 1257",
    "CP1258,UTF-8 1258",
    NULL,
};

typedef struct span {
    const char *text;
    int length;
} span;

static span up_to(const char *text, const char *ends) {
    return (span){text, (int)strcspn(text, ends)};
}

/* Not tolower, which follows the thread's locale. */
static char lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_spelled(span word, span spelling) {
    int matched = 0;
    for (int i = 0; i < word.length; i++)
        if (!strchr(" -()'", word.text[i]) &&
            (matched == spelling.length || lower(word.text[i]) != spelling.text[matched++]))
            return false;
    return matched == spelling.length;
}

/* The word's value, or an empty one. */
static span look_up(const char *const *table, span word) {
    for (; *table; table++)
        for (const char *space = strchr(*table, ' '); space; space = strchr(space + 1, ' '))
            if (is_spelled(word, up_to(space + 1, " ")))
                return up_to(*table, " ");
    return (span){"", 0};
}

enum { PLACE_SIZE = 16, LONGEST_NAME = 100 };

/* Writes the language and country as glibc has them, such as de_DE. */
static bool write_place(char *out, span place) {
    span known = look_up(languages, place);
    if (known.length > 0)
        return snprintf(out, PLACE_SIZE, "%.*s", known.length, known.text) > 0;
    if (place.length == 0 || is_spelled(place, (span){"c", 1}))
        return strcpy(out, "C");

    span language = up_to(place.text, memchr(place.text, '_', place.length) ? "_" : "-.@");
    span country = {language.text + language.length + 1, place.length - language.length - 1};
    if ((known = look_up(languages, language)).length > 0)
        language = up_to(known.text, "_");
    if ((known = look_up(countries, country)).length > 0)
        country = known;
    if (language.length > 3 || country.length != 2)
        return false;
    for (int i = 0; i < language.length; i++)
        *out++ = lower(language.text[i]);
    return sprintf(out, "_%c%c", country.text[0] & ~0x20, country.text[1] & ~0x20) > 0;
}

static locale_t open_exactly(int mask, const char *name, locale_t base) {
    errno = 0;
    return newlocale(mask, name, base);
}

locale_t ts_locale_find(int mask, const char *name, locale_t base) {
    locale_t found = open_exactly(mask, name, base);
    if (found || errno == ENOMEM || !*name || strlen(name) > LONGEST_NAME)
        return found;
    char place[PLACE_SIZE];
    span written = up_to(name, ".@"), list = up_to(ANY_CHARSET, "");
    if (!write_place(place, written))
        return 0;
    if (name[written.length] == '.') {
        span charset = up_to(name + written.length + 1, "@");
        if ((list = look_up(charsets, charset)).length == 0)
            list = charset;
    }
    for (int at = 0; !found && errno != ENOMEM && at < list.length;) {
        span charset = up_to(list.text + at, ", @");
        char candidate[PLACE_SIZE + 2 * LONGEST_NAME];
        snprintf(candidate, sizeof candidate, "%s%s%.*s%s", place, charset.length ? "." : "",
                 charset.length, charset.text, strchrnul(name, '@'));
        found = open_exactly(mask, candidate, base);
        at += charset.length + 1;
    }
    return found;
}
