"""How ages, view counters and clocks are written, as regular expressions. Case is ignored where they are used."""


def _any(words: str) -> str:
    """One of these patterns, which have white space between them. An underscore stands for a space."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')})"


# Ages

YEARS = _any(r"y yrs? years? jahr\w* ans? années? años? anos? ann[oi] jaar år lat\w? rok\w* lety год\w* лет рок\w+ рік")
_UNIT = _any(rf"""
    {YEARS} [smhdwj] secs? seconds? mins? minutes? hrs? hours? days? wks? weeks? mos? months?
    sek\w* minut\w* std stunden? tag(?:en)? wochen? monat\w* second[eio][ns]? heures? jours? semaines? mois
    segundos? horas? d[ií]as? semanas? m[eê]s(?:es|e|i)? or[ae] giorn[oi] settiman[ae]
    minuut uur uren dag\w* weken maand\w* timm\w+ timer? veck\w+ u[gk]er? mån\w+
    godz\w* dni dzień tyg\w* tydzień mies\w* hodin\w* dn[ye]m? týdn\w+ měsíc\w+
    сек\w* мин\w* час\w* день дн\w+ недел\w+ мес\w* хвилин\w* годин\w* тиж\w+ місяц\w+
    saniye dakika saat gün hafta ay yıl detik menit jam hari minggu bulan tahun giây phút giờ ngày tuần tháng năm
    sekuntia minuutti\w* tunti\w* päivä\w* viikko\w* kuukau\w+ vuo\w+
""")
_AMOUNT = _any(r"""
    \d{1,3} an? one two three four five six seven eight nine ten a_few several einer einem wenigen une? quelques
    un[ao]s? uma? een en ett qualche bir
""")
_ROUGHLY = _any(
    "about around almost over less_than more_than etwa ca\\. environ plus_de moins_de más_de cerca_de circa"
)
_SPAN = rf"(?:{_ROUGHLY} )?(?:{_AMOUNT} ?{_UNIT}\b\.?(?:,| and| und| et| y)? ?){{1,3}}"
_BEFORE_A_SPAN = _any("vor il_y_a hace há před acum")
_AFTER_A_SPAN = _any(r"ago fa atrás geleden sedan siden temu назад тому önce (?:yang_)?lalu trước sitten")
AGE = "|".join(
    [
        rf"\b{_BEFORE_A_SPAN} {_SPAN}",
        rf"\b(?:f[öo]r )?{_SPAN}{_AFTER_A_SPAN}\b",
        rf"\b{_UNIT} (?:temu|назад|тому)\b",
        r"(?:\d{1,3}|半|几|数) ?(?:秒钟?|分[钟鐘]?|个?小[时時]|時間|天|日|[周週]間?|[个個ヶかカ]月|年) ?前",
        r"\d{1,3} ?(?:초|분|시간|일|주|개월|달|년) ?전",
        r"(?:منذ|قبل) (?:\d{1,3} )?(?:ثوان|ثاني|دق[اي]|ساع|يوم|أيام|أس[اب]|شهر|أشهر|سن[ةوت])\w*",
    ]
)
_LATELY = _any("""
    just_now moments_ago today yesterday last_week last_month last_year gerade_eben soeben heute gestern vorgestern
    à_l['’]instant aujourd['’]hui hier ahora_mismo hoy ayer oggi ieri hoje ontem zojuist vandaag gisteren
    только_что сегодня вчера dzisiaj wczoraj
""")
# These say when only after a label such as "Posted".
_LATELY_UNSPACED = _any("刚刚 今天 昨天 たった今 今日 昨日 방금(?:_전)? 어제")
LATELY = rf"(?:\b{_LATELY}\b|{_LATELY_UNSPACED})(?:,? (?:at |um |à |в )?\d\d?:\d\d(?: ?[ap]m)?)?"
BYLINE = _any(r"""
    by posted published updated edited modified created submitted added asked answered replied commented wrote opened
    closed committed uploaded reviewed joined active seen checked last_\w+ von veröffentlicht aktualisiert gepostet
    geschrieben bearbeitet erstellt par publiée? postée? modifiée? mise?_à_jour por publicad[oa] actualizad[oa]
    atualizad[oa] postado pubblicat[oa] aggiornat[oa] door geplaatst gepubliceerd bijgewerkt publicerad uppdaterad
    opublikowano dodano zaktualizowano опубликован[оа]? обновлен[оа]? добавлен[оа]? 发布于? 发表于? 更新于? 投稿 公開
""")

# View counters

COUNT = r"\d+(?:[,.' ]\d{3})*(?:[.,]\d+)? ?(?:[km]\b|mio\.?|mil\b|тыс\.?|млн|[万千만천])?\+?"
VIEWS = _any(r"""
    (?:page_?|total_|post_)?views? view_count hits reads (?:seiten)?aufrufe? ansichten zugriffe vues?
    (?<=\d{3}_)(?:lectures|consultations) vistas visitas visualizaciones lecturas visualizzazioni letture
    visualizaç(?:ão|ões) acessos weergaven views_today 👁\ufe0f?
    visningar visninger wyświetle\w+ odsłon\w* zobrazení zhlédnutí просмотр\w* перегляд\w* görüntülen?me lượt_xem
    (?:阅读|閱讀|浏览|瀏覽|点击|观看|閲覧|視聴)(?:量|数|數|次数|回数)? 조회수? مشاهد(?:ة|ات)
""")
COUNTER = (
    rf"(?<![\d.,]){COUNT} ?(?:de |[次人]|回 ?)?{VIEWS}(?![a-z])|(?<![a-z]){VIEWS} ?[:：(（\t]? ?{COUNT}[)）次回회]?"
)
# Near these, a number of views is what a plan allows.
ALLOWANCE = (
    r"\b(?:up to|bis zu|max(?:imum)?|limit\w*|quota|plans?|tiers?|includ\w+|per|monthly|be)\b|/ ?(?:mo|day|year)"
)
# These are counters in a sentence too.
COUNTED = _any(r"""
    \b(?:viewed|accessed|visited|visto|vista|leído|letto|consultée?|vue?|lue?)_#_(?:times?|veces|vezes|volte|fois)\b
    (?:^|(?<=been_)|(?<=[|·•]_))(?:read|seen)_#_times?\b
    (?<![\d.,])#[_-]?(?:mal|x|keer)_(?:gelesen|angesehen|aufgerufen|abgerufen|bekeken|gelezen)\b
    \b(?:visitor|besucher)_(?:number|no\.|nr\.|nummer)_?#
    (?<![\d.,])#_(?:users?|people|visitors?|guests?|members?|besucher)_(?:are_)?(?:online|viewing|reading_this)\b(?:_this)?
    (?<![\d.,])#_(?:users?|people)_(?:are_looking_at|(?:have_)?viewed)_this\b \bviewed_by_#_(?:users?|people)\b
""").replace("#", COUNT)

# Every age and counter has one of these words. A line without any is not searched.
_TELLING = _any("""
    il 前 전 منذ قبل now last eben instant hui mismo только xem times? veces vezes volte fois gelesen angesehen
    aufgerufen abgerufen bekeken gelezen visitor besucher online viewing reading looking viewed lectures consultations
""")
TELLING_WORD = (
    rf"(?<![a-z])(?:{'|'.join([_TELLING, _BEFORE_A_SPAN, _AFTER_A_SPAN, _LATELY, _LATELY_UNSPACED, VIEWS])})(?![a-z])"
)

# Clocks

_WORD = r"[^\W\d]{3,12}\.?"
WEEKDAY = _any(r"""
    (?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)? (?:mon|diens|donners|frei|sams|sonn)tag mittwoch
    (?:lun|mar|mercre|jeu|vendre|same)di dimanche lunes martes miércoles jueves viernes sábado domingo
    (?:lune|marte|mercole|giove|vener)dì sabato domenica (?:maan|dins|woens|donder|vrij|zater|zon)dag \w+-feira
""")
DATE = rf"(?:{WEEKDAY}\.?,? (?:den |the )?)?" + _any(rf"""
    \d{{1,4}}[-/.]_?\d\d?[-/.]_?\d{{1,4}}
    \d\d?(?:st|nd|rd|th|er|\.)?[_-](?:de_|of_)?{_WORD},?[_-](?:de_)?\d{{4}}(?:_г\.)?
    {_WORD}_\d\d?(?:st|nd|rd|th)?,?_\d{{4}} \d{{4}}_?[年년]_?\d\d?_?[月월]_?\d\d?_?[日일]
""")
_ZONE = r"(?: ?[ap]\.?m\b\.?| uhr| h\b)?(?: ?\(?(?-i:Z|[A-Z]{1,3}T|UTC|MES?Z|MSK)\b\)?)?(?: ?[+-]\d\d:?\d\d)?"
_TIME = rf"\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?{_ZONE}"
_AT = _any("on at is ist est es of am um le à el a_las il alle op om em às в o")
_GAP = rf"[,:： \t–-]{{0,3}}(?:{_AT}[:,]? ){{0,2}}"
STAMP = _any(rf"""
    (?:{WEEKDAY}_)?{_WORD}_\d\d?_{_TIME.replace(" ", "_")}_\d{{4}}
    DATE(?:T|GAP)TIME TIME(?:GAPDATE)?
""")
STAMP = STAMP.replace("DATE", DATE).replace("GAP", _GAP).replace("TIME", _TIME)
_SUBJECT = _any(r"this the page site document report was last automatically diese die seite wurde zuletzt cette a été")
_NOW = _any(r"""
    generated rendered (?:current|server|local|system|board)_(?:date_and_time|time|date) (?:the_)?time_(?:is_)?now
    the_time_is it(?:_is|['’]s)_(?:now|currently) today_is generiert aktuelle[s]?_(?:uhr)?zeit serverzeit heute_ist
    es_ist_jetzt générée? heure_actuelle nous_sommes generad[oa] hora_actual generat[oa] gerad[oa] gegenereerd
    сгенерирован[оа]? текущее_время (?:当前|現在|现在|服务器|生成)(?:时间|時間|時刻)
""")
CHANGED = _any(r"""
    updated? modified refreshed last_(?:changed?|edited|checked|built|synced) printed cached built as_of stand retrieved
    served(?!_(?:at_)?\d\d?:\d\d(?!:))
    aktualisiert letzte_(?:aktualisierung|änderung) geändert gedruckt (?:dernière_)?mise?_à_jour modifiée? imprimée?
    a[c]?tualizad[oa] última_a[c]?tualiza\w+ aggiornat[oa] ultimo_aggiornamento (?:laatst_)?bijgewerkt uppdaterad
    (?:ostatnia_)?aktualizacja обновлен[оа]? (?:最后|最終)?更新(?:时间|于|日時)?
""")
_OPENING = r"(?:^|(?<=[|·•(\t\0])|(?<=[|·•.,–—-] ))"
CLOCK = "|".join(
    [
        rf"{_OPENING}(?:{_SUBJECT} ){{0,4}}{_NOW}(?: by \w+)?{_GAP}(?:{STAMP}|{DATE})",
        rf"{_OPENING}(?:{_SUBJECT} ){{0,4}}(?:\w+ )??(?:last )?{CHANGED}{_GAP}{STAMP}",
        rf"{_OPENING}(?:{_SUBJECT} ){{0,4}}(?:generated|rendered|served|loaded|created|generiert|erstellt|générée?) "
        r"(?:in|en) \d+(?:[.,]\d+)? ?(?:ms|s|secs?|(?:milli)?seconds?|sekunden|secondes?)\b"
        r"(?:[.,]? \(?(?:with )?\d+ queries\)?)?",
        r"\b(?:request|ray|trace|correlation)[ -]id:? [\w-]{8,}",
    ]
)
DATE_LINE = rf"(?:(?:{_SUBJECT} ){{0,4}}{CHANGED}{_GAP}|(?={WEEKDAY}\b)){DATE}(?:{_GAP}{_TIME})?\.?"
BUILD = (
    r"(?<!\bin )(?<!\bof )(?<!since )\b(?:build|rev(?:ision|\.)?(?=\W+\w{4})|commit|deploy(?:ment)?)"
    r"(?: (?:id|number|no\.))?[:#\- ]{1,3}(?=[\w.+-]*\d)\w[\w.+-]*"
)
