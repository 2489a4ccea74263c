"""Recognises a page whose content only its scripts would bring."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_A_LABEL, _NEXT_TO_NOTHING, _A_NOTICE = 50, 200, 600  # characters
_LOADING = (
    "loading|please wait|one moment|wird geladen|lädt|laden|bitte warten|chargement|cargando|caricamento|carregando"
    "|laddar|ładowanie|yükleniyor|загрузка|加载中|正在加载|載入中|読み込み中|로딩"
)
_WAITING = re.compile(
    rf"^\W*(?:{_LOADING})\b.{{0,30}}$"
    r"|^\{\{.*\}\}$"  # a template
    r"|(?:enabl|requir|need|turn on|activ|habilit|attiv|включ|启用|开启).{0,40}javascript"
    r"|javascript.{0,40}(?:abled|required|not (?:available|supported)|a[ck]tiv|有効)",
    re.I | re.M,
)
_ALSO_FOR_STATIC_PAGES = ("content", "main", "main-content", "page", "view", "container")
_MOUNT_POINTS = (
    "#root, #app, #application, #react-root, #react-app, #app-root, #q-app, #__next, #__nuxt, #___gatsby, #svelte, "
    "app-root, [ng-app], [ng-view], [ui-view], [data-reactroot], [v-cloak], [id$='-app'], #mount, main, "
) + ", ".join(f"#{name}" for name in _ALSO_FOR_STATIC_PAGES)
_COMPONENTS = ("-app", "-root", "-shell")


def is_shell(tree: LexborHTMLParser, blocks: list[str]) -> bool:
    """For a page that has scripts. `blocks` is its text without boilerplate. This may edit the tree."""
    if len(blocks) > 10 or (size := sum(map(len, blocks))) > _A_NOTICE or (body := tree.body) is None:
        return False
    waiting = sum(len(block) for block in blocks if _WAITING.search(block))
    if size > _NEXT_TO_NOTHING and 2 * waiting <= size:
        return False
    for node in body.css("script, style, svg, select, textarea, iframe, video, audio, canvas"):
        node.decompose(recursive=False)
    notices = (node.text(strip=True) for node in body.css("noscript")[:10])
    if any(len(text) > (_A_NOTICE if _WAITING.search(text) else 2 * _NEXT_TO_NOTHING) for text in notices):
        return False
    components = [node for node in body.iter() if node.is_element_node and (node.tag or "").endswith(_COMPONENTS)]
    if any(_is_empty(node) for node in (body.css(_MOUNT_POINTS) + components)[:10]):
        return size < _A_LABEL or waiting > 0
    if size > _NEXT_TO_NOTHING:  # it may be an article on turning scripts on
        return 2 * sum(len(node.text()) for node in body.css("noscript")[:10]) > size
    if blocks:
        return 2 * waiting > size
    return body.css_first("img:not(noscript img), a[href]:not(noscript a)") is None


def _is_empty(node: LexborNode) -> bool:
    """An application's mount point may hold a logo. Any other with a picture is a picture's page."""
    may_show_a_picture = node.tag == "main" or node.id in _ALSO_FOR_STATIC_PAGES
    return not node.text(strip=True) and not (may_show_a_picture and node.css_first("img, a, object, embed"))
