"""MediaWiki, WordPress and cgit from Debian's packages, filled with made-up pages and served on loopback."""

import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote
from xml.sax.saxutils import escape

from benchmarks.support.crawls import address
from tests.support.web import prose

PACKAGES = "mediawiki php-cli php-sqlite3 php-mysql wordpress wordpress-theme-twentytwentyone mariadb-server cgit git"
HOST = address(0)


@dataclass
class Application:
    url: str
    pages: dict[str, str]  # each real page's name, and some words that only it has
    requests: Callable[[], int]


def _text(name: str) -> str:
    return prose(name, 220)


def _marks(names: list[str]) -> dict[str, str]:
    return {name: " ".join(_text(name).split()[-8:]) for name in names}


def _call(*command: object, **options: object) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{command[:2]} failed. It needs Debian's {PACKAGES}.\n{done.stdout}{done.stderr}")


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as free:
        return free.getsockname()[1]


@contextmanager
def _running(command: list[object], log: Path, ready: str, **environment: object) -> Iterator[None]:
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with (
        log.open("w") as out,
        subprocess.Popen(list(map(str, command)), stdout=out, stderr=out, env=variables) as server,
    ):
        try:
            while ready not in log.read_text():
                if server.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


@contextmanager
def _php(folder: Path, root: Path, port: int, **environment: object) -> Iterator[Callable[[], int]]:
    """Every path that is no file goes to index.php, as with the usual rewrite rules."""
    log = folder / "php.log"
    with _running(["php", "-S", f"{HOST}:{port}", "-t", root], log, "started", **environment):
        yield lambda: log.read_text().count("]: GET ")


@contextmanager
def mediawiki(folder: Path, size: int) -> Iterator[Application]:
    """`size` articles of three revisions each in three categories, with a talk page, a redirect and red links."""
    root, port = Path("/usr/share/mediawiki"), _free_port()
    url, settings = f"http://{HOST}:{port}", folder / "LocalSettings.php"
    install = f"--dbtype sqlite --server {url} --scriptpath= --pass not-a-secret-9 --skins Vector".split()
    _call("php", root / "maintenance/install.php", *install, "--dbpath", folder, "--confpath", folder, "Wiki", "Admin")
    with settings.open("a") as file:
        file.write("$wgPingback = false; $wgUseInstantCommons = false; $wgJobRunRate = 0; $wgUsePathInfo = true;\n")
    articles = [
        f"{prose(number, 12).split('.')[0].split()[-1].title()}{'ai' * (number % 3)} quay" for number in range(size)
    ]
    articles = list(dict.fromkeys(articles))
    pages = {"Main Page": " ".join(f"[[{name}]]" for name in [*articles[:5], "Old name"]), f"Talk:{articles[0]}": ""}
    for number, name in enumerate(articles):
        onward = " ".join(f"[[{articles[(number * 3 + step) % len(articles)]}]]" for step in (1, 2))
        pages[name] = f"{onward} [[Missing {name}]] [[Category:{('Boats', 'Tides', 'Knots')[number % 3]}]]"
    pages |= dict.fromkeys(("Category:Boats", "Category:Tides", "Category:Knots"), "")
    texts = {
        name: [prose(f"{name} {n}") for n in range(2)] + [f"{links}\n== History ==\n{_text(name)}"]
        for name, links in pages.items()
    }
    (folder / "pages.xml").write_text(_wiki_dump(texts | {"Old name": [f"#REDIRECT [[{articles[1]}]]"]}))
    for script, *arguments in (["importDump.php", folder / "pages.xml"], ["rebuildrecentchanges.php"], ["runJobs.php"]):
        _call("php", root / "maintenance" / script, "--conf", settings, *arguments)
    with _php(folder, root, port, MW_CONFIG_FILE=settings) as requests:
        yield Application(f"{url}/", _marks(list(pages)), requests)


def _wiki_dump(pages: dict[str, list[str]]) -> str:
    def revision(number: int, text: str) -> str:
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 1 + number))
        author = "<contributor><username>Admin</username></contributor>"
        return f"<revision><timestamp>{moment}</timestamp>{author}<text>{escape(text)}</text></revision>"

    body = "".join(
        f"<page><title>{name}</title>{''.join(revision(*each) for each in enumerate(texts))}</page>"
        for name, texts in pages.items()
    )
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">{body}</mediawiki>'


_WORDPRESS_CONFIG = """<?php
define('DB_NAME', 'test'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:{socket}');
define('WP_HOME', '{url}'); define('WP_SITEURL', '{url}');
define('WP_HTTP_BLOCK_EXTERNAL', true); define('DISABLE_WP_CRON', true);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
_WORDPRESS_FILL = """<?php
define('WP_INSTALLING', true);
function wp_new_blog_notification() {}
require __DIR__ . '/wp-load.php'; require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Blog', 'admin', 'admin@blog.test', true, '', 'not-a-secret-9');
switch_theme('twentytwentyone'); update_option('show_avatars', 0);
$wp_rewrite->set_permalink_structure('/%year%/%monthnum%/%postname%/'); delete_option('rewrite_rules');
foreach (file(__DIR__ . '/posts.txt') as $n => $text) {
    $id = wp_insert_post([
        'post_title' => implode(' ', array_slice(explode(' ', $text), 0, 3)), 'post_content' => $text,
        'post_status' => 'publish', 'post_author' => 1, 'post_date' => sprintf('2024-%02d-05 10:00:00', $n % 6 + 1),
        'tags_input' => ['tag' . $n % 4], 'post_category' => [wp_create_category('Kind ' . $n % 3)],
    ]);
    wp_insert_comment(['comment_post_ID' => $id, 'comment_author' => 'Reader', 'comment_content' => 'Thanks.']);
}
"""


@contextmanager
def wordpress(folder: Path, size: int) -> Iterator[Application]:
    """`size` posts over six months, with tags, categories and a comment each."""
    root, port, link = folder / "site", _free_port(), Path(f"/tmp/wordpress-{os.getpid()}.sock")
    url, names = f"http://{HOST}:{port}", [f"post {number}" for number in range(size)]
    shutil.copytree("/usr/share/wordpress", root, ignore_dangling_symlinks=True, symlinks=False)
    (root / "wp-config.php").write_text(_WORDPRESS_CONFIG.format(socket=link, url=url))
    (root / "posts.txt").write_text("\n".join(map(_text, names)))
    (root / "fill.php").write_text(_WORDPRESS_FILL)
    options = ["--no-defaults", f"--datadir={folder / 'data'}", *["--user=root"] * (os.geteuid() == 0)]
    _call("mariadb-install-db", *options, "--auth-root-authentication-method=normal")
    with _running(
        ["/usr/sbin/mariadbd", *options, "--skip-networking", f"--socket={link}"], folder / "db.log", "ready"
    ):
        _call("php", root / "fill.php")
        (root / "router.php").write_text("<?php error_log('[]: GET '); require __DIR__ . '/index.php';")
        log = folder / "php.log"
        with _running(["php", "-S", f"{HOST}:{port}", "-t", root, root / "router.php"], log, "started"):
            yield Application(f"{url}/", _marks(names), lambda: log.read_text().count("[]: GET "))


@contextmanager
def cgit(folder: Path, size: int) -> Iterator[Application]:
    """A repository of `size` commits to eight files. The real pages are the commits, and the files as they are now."""
    repository = folder / "harbour"
    (repository / "docs").mkdir(parents=True)
    files = [f"{'docs/' * (number % 2)}{name}.txt" for number, name in enumerate("abcdefgh")]
    git = ["git", "-C", repository, "-c", "user.name=Author", "-c", "user.email=author@harbour.test"]
    _call(*git, "init", "-b", "main")
    for number in range(size):
        for name in files if number == 0 else [files[number % len(files)]]:
            (repository / name).write_text(f"{prose(f'{name} {number}', 60)}\n{_text(name)}\n".replace(". ", ".\n"))
        _call(*git, "add", ".")
        _call(*git, "commit", "-m", prose(number, 6), "-m", _text(f"commit {number}"))
    (folder / "cgitrc").write_text(f"virtual-root=/\nrepo.url=harbour\nrepo.path={repository}/.git\n")
    with ThreadingHTTPServer((HOST, 0), _Cgit) as server:
        server.settings, server.asked = folder / "cgitrc", []
        threading.Thread(target=server.serve_forever).start()
        try:
            pages = _marks([*files, *(f"commit {number}" for number in range(size))])
            yield Application(f"http://{HOST}:{server.server_port}/", pages, lambda: len(server.asked))
        finally:
            server.shutdown()


class _Cgit(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.server.asked.append(self.path)
        path, _, query = self.path.partition("?")
        variables = {"CGIT_CONFIG": str(self.server.settings), "PATH_INFO": unquote(path), "QUERY_STRING": query}
        variables["HTTP_HOST"] = self.headers["Host"]
        answer = subprocess.run("/usr/lib/cgit/cgit.cgi", env=variables, capture_output=True).stdout
        head, _, body = answer.partition(b"\n\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send_response(int(headers.pop("Status", "200")[:3]))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
