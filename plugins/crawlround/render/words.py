"""The words by which controls and requests are told apart. The patterns must mean the same in Python and JavaScript.

They are matched against a label in lower case, with single spaces between its words, and without digits and signs.
"""

from functools import lru_cache

import regex

_MORE = (
    r"(?:load|show|see|view|display|fetch) (?:more|all|older|earlier|previous|next|additional|remaining|the rest)"
    r"(?: \S+){0,3}|(?:more|older)(?: (?!options|actions|info|about|details|from)\S+)?|expand all"
    r"|(?:mehr|weitere|ältere|alle)(?: \S+){0,2} (?:laden|anzeigen|zeigen|ansehen)|(?:zeige?|lade) (?:mehr|weitere)"
    r"(?: \S+)?|mehr|weitere \S+"
    r"|(?:voir|afficher|charger|en voir|en afficher) (?:plus|davantage|la suite|tout)(?: \S+){0,3}|plus d(?:e)? \S+"
    r"|(?:cargar|ver|mostrar|carregar|exibir|veja) (?:más|mas|mais|todos?|tudo)(?: \S+){0,2}|(?:más|mais) \S+"
    r"|(?:carica|mostra|vedi|visualizza) (?:altr[oie]|di più|più|tutt[oi])(?: \S+){0,2}"
    r"|meer(?: \S+)? (?:laden|tonen|weergeven|bekijken)|(?:laad|toon|bekijk) meer(?: \S+)?"
    r"|(?:visa|ladda|vis|last|last inn|indlæs|hent|se) (?:fler|flere|mer|mere)(?: \S+)?|(?:näytä|lataa) lisää(?: \S+)?"
    r"|(?:pokaż|załaduj|wczytaj|zobacz) (?:więcej|kolejne)(?: \S+)?|(?:načíst|zobrazit|načítať|zobraziť) "
    r"(?:další|více|ďalšie|viac)(?: \S+)?|(?:több|továbbiak|további \S+) (?:betöltése|megjelenítése)|mutass többet"
    r"|(?:încarcă|vezi|arată|afișează) mai mult(?:e)?(?: \S+)?|daha fazla(?:sını)?(?: \S+)?(?: yükle| göster| gör)?"
    r"|(?:показать|загрузить|смотреть) (?:ещ[её]|больше|все)(?: \S+){0,2}|ещ[её]"
    r"|(?:показати|завантажити) (?:ще|більше)(?: \S+)?|(?:φόρτωση|εμφάνιση|δείτε) περισσ\S+"
    r"|(?:muat|tampilkan|lihat) (?:lebih banyak|lainnya|lagi)|(?:xem|tải|hiển thị) thêm(?: \S+){0,2}"
    r"|(?:点击|點擊)?(?:加载|加載|載入|查看|显示|顯示|展开)更多\S{0,4}|更多"
    r"|(?:もっと|さらに)\S{0,6}(?:見る|みる|表示|読み込む)(?:する)?"
    r"|(?:\S+ )?더 ?보기"
    r"|(?:عرض|تحميل|إظهار) المزيد(?: \S+){0,2}|(?:טען|הצג) עוד(?: \S+)?"
    r"|(?:ดู|โหลด|แสดง)เพิ่ม(?:เติม)?"
    r"|(?:और|अधिक) (?:देखें|दिखाएं|दिखाएँ|लोड करें)"
)
_DETAILS = r"expand(?! all)(?: \S+)?|(?:show|view|see) (?:the )?(?:details|answer|transcript)|details anzeigen"
_NEXT = (
    r"(?:go to )?(?:the )?next(?: page| results)?|weiter|vor|(?:zur )?nächsten?(?: seite)?"
    r"|(?:page )?suivante?|(?:página )?siguiente|próxim[ao](?: página)?|seguinte"
    r"|(?:pagina )?successiv[ao]|avanti|volgende(?: pagina)?"
    r"|nästa(?: sida)?|n[eæ]ste(?: side)?|seuraava(?: sivu)?|następna(?: strona)?|další|sonraki(?: sayfa)?"
    r"|далее|впер[её]д|следующая(?: страница)?|наступна"
    r"|下一[页頁]|次へ|次のページへ?|다음(?: 페이지)?|التالي|berikutnya"
)
# What buys, deletes, votes, signs in or out, consents, sends or runs. Each is a whole word.
_ACTION = (
    r"buy|purchase|pay|checkout|check out|order now|(?:place|confirm|complete) (?:\S+ )?order|book now|reserve|bid"
    r"|donate|upgrade now|add(?! ons?)|delete|remove|erase|discard|destroy|clear|reset|empty|trash|archive"
    r"|cancel|revoke"
    r"|deactivate|disable|close (?:\S+ )?account|(?:up|down)?vote|(?:dis|un)?like|rate(?! limit)|favou?rite|bookmark"
    r"|(?:un)?follow|(?:un)?subscribe|join|leave|flag|mark as|(?:sign|log) ?(?:out|off|in|up)|register|accept|agree"
    r"|allow|consent|reject|decline|deny|approve|confirm|submit|send|save|publish|reply|share|apply|try it(?: out)?"
    r"|execute|authori[sz]e"
    r"|kaufen|bestellen|bezahlen|in den warenkorb|löschen|entfernen|abstimmen|gefällt mir|abmelden|ausloggen|anmelden"
    r"|abonnieren|kündigen|akzeptieren|zustimmen|einverstanden|ablehnen|(?:ab)?senden|speichern"
    r"|acheter|commander|payer|ajouter|supprimer|effacer|voter|déconnexion|déconnecter|abonner|accepter?|refuser|envoyer"
    r"|comprar|pagar|añadir|adicionar|eliminar|borrar|excluir|apagar|votar|cerrar sesión|salir|sair|suscribirse"
    r"|aceptar|acepto|aceitar|rechazar|enviar|acquista|compra|aggiungi|elimina|cancella|vota|esci|accett[ao]|invia"
    r"|kopen|verwijderen|stemmen|uitloggen|afmelden|accepteren|akkoord|köp|radera|ta bort|logga ut|godkänn|acceptera"
    r"|kup|usuń|głosuj|wyloguj|akceptuj[eę]?|satın al|sil|çıkış|kabul et"
    r"|купить|оплатить|в корзину|удалить|голосовать|выйти|принять|согласен|отправить|подписаться"
    r"|شراء|حذف|تسجيل الخروج|موافق"
)
_UNSPACED_ACTION = (
    "购买|購買|購入|支付|下单|カートに|加入购物车|删除|刪除|削除|投票|点赞|いいね|退出|登出|注销|ログアウト|同意|接受|提交|送信"
    "|구매|삭제|투표|로그아웃|동의"
)

PATTERNS = {
    "more": f"^(?:{_MORE})$",
    "details": f"^(?:{_DETAILS})$",
    "question": "^(?:how|what|why|when|where|who|which|wie|warum|comment|pourquoi|cómo|como|come|hoe|как) ",
    "next": f"^(?:{_NEXT})$",
    "action": f"(?:^| )(?:{_ACTION})(?: |$)|{_UNSPACED_ACTION}",
    "loading": "^(?:loading|please wait|wird geladen|lädt|laden|chargement|cargando|caricamento|carregando|загрузка"
    "|加载中|読み込み中|로딩)",
}

_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{M}]+")
_IS_MORE, _IS_ACTION = regex.compile(PATTERNS["more"]), regex.compile(PATTERNS["action"])


@lru_cache(maxsize=4_096)
def asks_for_more(label: str) -> bool:
    words = _NOT_A_LETTER.sub(" ", label.lower()).strip()
    return bool(_IS_MORE.match(words)) and not _IS_ACTION.search(words)
