"""Every command and option."""

import argparse
from collections.abc import Callable
from datetime import UTC, datetime


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="crawlround",
        description="A polite web crawler that works in rounds. Start with `crawlround init URL`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str, takes_file: bool = True) -> Callable[..., object]:
        sub = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:], allow_abbrev=False)
        sub.set_defaults(handler=handler)
        if takes_file:
            sub.add_argument("crawl", metavar="CRAWL", help="the crawl file")
        return sub.add_argument

    def flag(name: str, summary: str) -> None:
        option(name, action="store_true", help=summary)

    def engine() -> None:
        option("--engine", choices=("auto", "spark", "embedded"), help="in place of the crawl file's")

    option = command("init", "init:init", "write a commented crawl file for some seeds", takes_file=False)
    option("urls", metavar="URL", nargs="+")
    option("--out", metavar="PATH", help="default: NAME.yaml, named after the first seed; - for standard output")

    option = command("try", "trial:try_url", "fetch one page and show what would come of it", takes_file=False)
    option("crawl", metavar="CRAWL", nargs="?", help="a crawl file, whose rules, fields, logins and browser are used")
    option("url", metavar="URL")
    option("--allow-private", metavar="CIDR", action="append", default=[], help="a private range that may be contacted")
    option("--dns", metavar="ADDRESS", action="append", default=[], help="a name server, as address[:port]")
    option("--agent", help="the User-Agent")
    flag("--markdown", "show the text as Markdown")
    flag("--no-links", "in Markdown, leave out the addresses of links and pictures")

    option = command("check", "check:check", "validate a crawl file and its seeds, offline")
    flag("--list-seeds", "print the normalised, distinct seeds")

    option = command("run", "run:run", "run rounds until nothing is due")
    option("--rounds", metavar="N", type=_at_least(1), help="stop after N more rounds")
    option("--max-pages", metavar="N", type=_at_least(1), help="stop after N more pages")
    engine()

    option = command("status", "report:status", "show where a crawl, or each in a folder, stands", takes_file=False)
    option("crawl", metavar="CRAWL|FOLDER", help="a crawl file, or a folder of them")
    flag("--json", "print one JSON object for each crawl")

    option = command("why", "report:why", "explain why a URL is, or is not, in the corpus")
    option("url", metavar="URL")
    flag("--json", "print one JSON object")

    option = command("show", "pages:show_page", "print a stored page")
    option("url", metavar="URL")
    flag("--markdown", "give the text as Markdown")
    flag("--no-links", "in Markdown, leave out the addresses of links and pictures")
    flag("--json", "print its row of `documents`")

    option = command("search", "search:search", "find the best passages for a question or some words")
    option("words", metavar="WORDS", nargs="+")
    option("--limit", metavar="N", type=_at_least(1), default=10, help="how many pages (default 10)")
    option("--site", metavar="HOST", help="only this host and its subdomains")
    flag("--json", "print one JSON object for each page")

    command("mcp", "mcp:serve", "serve the corpus to an agent, over the Model Context Protocol")

    option = command("sync", "sync:sync", "bring sinks up to the newest commit")
    option("sink", metavar="SINK", nargs="?", help="default: all of them")

    option = command("export", "export:export", "write a table of the current state")
    option("table", choices=("urls", "documents", "chunks", "records", "links", "broken-links", "terms", "changes"))
    option("--format", choices=("jsonl", "csv", "parquet"), help="default: by the ending of --out, else jsonl")
    option("--out", metavar="PATH", help="default: standard output")
    option("--since", metavar="COMMIT", type=_at_least(0), help="for changes: the commit to compare with (default 0)")
    flag("--markdown", "give the text as Markdown")
    flag("--no-links", "in Markdown, leave out the addresses of links and pictures")
    flag("--skip-opted-out", "leave out pages that opt out of AI use or data mining")

    option = command("replay", "run:replay", "derive results again from the WARC files, under today's settings")
    option("--round", metavar="N", type=_at_least(1), action="append", default=[], help="may be repeated")
    option("--since", metavar="DATE", type=_moment, help="the rounds since then (ISO 8601; UTC by default)")
    option("--host", action="append", default=[], help="only this host; may be repeated")
    engine()

    option = command("confirm", "safety:confirm", "let removals through that are held as a likely outage or slip")
    option("host", metavar="HOST", nargs="?", help="only this host's")

    option = command("refetch", "safety:refetch", "make pages due now, to be fetched whole")
    option("targets", metavar="URL|HOST", nargs="*")
    flag("--all", "every page of the crawl")

    option = command("block", "upkeep:block", "stop all requests to a host, even during a run")
    option("host", metavar="HOST")
    flag("--purge", "also remove its pages, from the WARC files too")
    flag("--undo", "lift the block")

    command("verify", "upkeep:verify", "check the store's commits, tables and WARC files")

    command("repair", "upkeep:repair", "rebuild what is damaged from the WARC files and older commits, offline")

    option = command("rollback", "upkeep:rollback", "go back to the corpus of an earlier commit")
    option("--to", metavar="COMMIT", type=_at_least(1), help="without it, the commits in reach are listed")

    option = command("pack", "pack:pack", "pack the Python libraries that a cluster's nodes need", takes_file=False)
    option("--out", metavar="PATH", default="environment.tar.gz", help="default: environment.tar.gz")
    option("--with", metavar="PACKAGE", dest="library", action="append", default=[], help="one more; may be repeated")
    return parser.parse_args(argv)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("crawlround", version("crawlround"))
        parser.exit()


def _at_least(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) < 2**31):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {2**31 - 1}")
        return int(text)

    return read


def _moment(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date. Write 2026-03-31 or 2026-03-31T14:00") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
