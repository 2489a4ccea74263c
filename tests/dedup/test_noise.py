"""In each case, <<one|other>> gives the two versions of a page."""

import json
import random
import re

import pytest

from crawlround.dedup.changes import PAGE_COLUMNS, columns_id, says_the_same
from crawlround.dedup.noise.links import quiet_address
from crawlround.dedup.statements import Statements
from tests.dedup.documents import TEXT, document
from tests.support.web import prose

NOISE = """
Posted <time datetime="2026-03-02T08:00:00Z"><<1 hour|2 hours>> ago</time>
By Ann Lee, <<11 months|a year>> ago
Posted <<just now|yesterday>> by Ann in News.
Posted <<today at 14:05|3 days ago>>
This page was last edited <<about an hour|5 days>> ago.
ann_lee <<59m|1h 5m>> ago reply
Ann · <<2|3>> years ago · It is a fine guide, and it helped me a good deal.
Veröffentlicht vor <<einer Stunde|2 Tagen>>
vor <<5 Min.|3 Std.>> aktualisiert
Publié il y a <<une heure|3 jours>>
Publicado hace <<2 horas|un día>>
<<2 ore|3 giorni>> fa
há <<2 horas|3 dias>>
<<2 uur|3 dagen>> geleden
för <<2 timmar|3 dagar>> sedan
<<2 godziny|3 dni>> temu
Опубликовано <<час|3 дня>> назад
<<2 saat|3 gün>> önce
发布于 <<2小时|3天>>前
<<2時間|3日>>前
<<2시간|3일>> 전
<span><b><<999|1,204>></b> views</span>
<<1 view|1.2K views>> · <<2|3>> days ago
Views: <<12|13>>
Read <<12|13>> times
By Ann Lee <<12|13>> views
This page has been viewed <<1,204|1,311>> times.
<<1.204|1.311>> Aufrufe
<<12|13>> mal gelesen
<<1 204|1 311>> vues
Просмотров: <<12|13>>
阅读量：<<12|13>>
<<12|13>> people are looking at this right now
Viewed by <<120|131>> people
👁 <<1204|1311>>
Views today: <<12|13>>
<<120|131>> lectures
Retrieved <<2026-03-02 08:00:01|2026-03-03 09:10:11>>
You are visitor number <<0012|0013>>
<table><tr><th>Topic<th>Views<th>Last post<tr><td>Tides<td><<12|13>><td><<2|3>> days ago</table>
<dl><dt>Views<dd><<12|13>></dl>
Last updated on <<Monday, 1 March 2021 at 08:00:01|Friday, 13 August 2021 at 17:45:00>>
Page generated <<2026-03-02 08:00:01|2026-03-03 09:10:11>> UTC.
Generated on <<Mon Mar 2 2026 08:00:01|Tue Mar 3 2026 09:10:11>> by Doxygen
Generated at <<Mon Mar 2 08:00:01 UTC 2026|Tue Mar 3 09:10:11 UTC 2026>>
Page generated in <<0.023|0.031>> seconds (<<12|13>> queries)
Current time: <<9:05 am|2:15 pm>>
It is now <<09:05|14:15>>.
Today is <<Monday, March 2|Tuesday, March 3>>, 2026
Stand: <<02.03.2026, 08:00|03.03.2026, 09:10>> Uhr
Dernière mise à jour le <<2 mars 2026 à 08h00|3 mars 2026 à 09h10>>
<<2026-03-02T08:00:01Z|2026-03-03T09:10:11Z>>
<<08:00:01|09:10:11>>
<<Thursday, 13|Friday, 14>> May 2027
Last updated: <<2027-05-07|2027-05-14>>
The Harbour Handbook, build <<4711|4712>>
Request ID: <<8a1f22c09b|77c0d1e2f3>>
<img alt="Map" src="/map.png?v=<<2f3a9c1e|3f3a9c1e>>">
<img alt="Map" src="/assets/map.<<2f3a9c1e|77c0d1e2>>.png">
See <a href="/get?file=1&_wpnonce=<<29f8e7d6c5|39f8e7d6c5>>">the guide</a>.
Do <a href="/cdn-cgi/l/email-protection#<<214061430f424e|5c3d1c3e723f33>>">write to us</a>.
Get https://files.test/a.zip?Expires=<<1772438401&Signature=abc|1772524801&Signature=xyz>> now.
<h2 id="<<r4711|f00d1>>">Tides</h2><p id="<<a|b>>">They turn twice a day.
"""
CHANGES = """
<table><tr><th>Batter<th>Hits<tr><td>Ruiz<td><<112|113>></table>
The fare is <<10|12>> €.
Dogs are <<allowed|not allowed>>.
The dam was built <<40|45>> years ago.
Then, <<3|4>> days ago, the dam broke.
<ul><li>Founded <<40|45>> years ago</ul>
<h2>What we ate <<2|3>> days ago</h2><p>Fish.
Der Damm wurde vor <<40|45>> Jahren gebaut.
Open <<today|yesterday>>
Today <<10:00|11:00>>
Ships in <<2|3>> days
A room with <<2|3>> views
<<300|400>> views of the harbour
The schema has <<120|130>> views.
<<12|13>> comments
The ferry leaves at <<09:00|09:30>>.
Opens <<09:00|09:30>>
<<09:00|09:30>>
<<2|3>> March 2026, 14:00
Deadline: <<2026-03-02|2026-03-03>> 23:59:59
Deadline: <<13|14>> May 2027
Last updated: <<2|3>> March 2026
Posted <<2|3>> March 2026
<dl><dt>Maintenance starts<dd>2026-03-0<<2|3>> 08:00:00</dl>
<table><tr><th>Runner<th>Time<tr><td>Ann<td>02:14:<<33|34>></table>
Kick-off is at local time <<14:00|15:00>>.
You need build <<4711|4712>>.
Latest build: <<4711|4712>>
Version <<1.2|1.3>>
Fixed in build <<4711|4712>>
Drawing 12, Rev. <<B2|B3>>
Year of build: <<1998|2008>>
Orders placed <<30|14>> days ago or earlier cannot be returned
Lieferung vor <<3|5>> Tagen nicht möglich
<dl><dt>Last eruption<dd><<300|500>> years ago</dl>
<table><tr><th>Plan<th>Page views<tr><td>Basic<td><<10,000|50,000>></table>
<table><tr><th>Plan<th>Traffic<tr><td>Basic<td><<10,000|50,000>> page views</table>
Up to <<100k|250k>> views
<<10,000|50,000>> views/month
Maximum hits: <<100|500>>
<<12|14>> lectures
A rented film may be viewed <<3|5>> times.
The patient was visited <<3|5>> times by a nurse.
Up to <<50|100>> users online
Lunch served <<12:00|13:00>>
Data refreshed at <<02:00|04:00>> UTC every night.
As of <<1 March|1 June>> 2026 00:00 the fee is 5 euros.
<h2>Linux</h2><h3>Default</h3><p>The limit is <<5|9>>.<h2>Windows</h2><h3>Default</h3><p>The limit is <<9|5>>.
Apply <a href="/jobs/<<17|18>>/apply">here</a> by Friday.
Get <a href="/<<linux|windows>>/setup.zip">the installer</a> first.
Posted 2 hours ago · <<10|12>> €
<img alt="Map" src="/<<map|chart>>.png">
<img alt="<<Map|Chart>>" src="/map.png">
See <a href="/get?file=<<1|2>>&_wpnonce=29f8e7d6c5">the guide</a>.
Do <a href="/cdn-cgi/l/email-protection#<<214061430f424e|214461430f424e>>">write to us</a>.
"""


def says_all(kept, page):
    return Statements(kept).cover(Statements(page))


def versions(case):
    return [re.sub(r"<<(.*?)\|(.*?>?)>>", rf"\{side}", case) for side in (1, 2)]


def documents(case):
    return [document(version if version.startswith("<h2") else f"<p>{version}") for version in versions(case)]


@pytest.mark.parametrize("case", NOISE.strip().split("\n"))
def test_noise_is_no_change(case):
    before, after = documents(case)
    assert columns_id(before) != columns_id(after) and says_the_same(before, after)
    if "2027" not in case:  # only a recrawl knows that a date is today's
        assert says_all(before, after) and says_all(after, before)


@pytest.mark.parametrize("case", CHANGES.strip().split("\n"))
def test_what_a_page_says_is_a_change_and_makes_it_no_copy(case):
    before, after = documents(case)
    assert not says_the_same(before, after)
    assert 'alt="<<' in case or not says_all(before, after)


@pytest.mark.parametrize(
    ("case", "is_noise"),
    [
        ("Handbook 11.<<4711|4712>>", True),
        ("Handbook v2.3.1-<<17|18>>", True),
        ("Handbook (<<2f3a9c1|77c0d1e>>)", True),
        ("<<02|03>>.03.2026", False),
        ("From 1.<<200|300>>.000 €", False),
        ("Issue <<4711|4712>>", False),
    ],
)
def test_a_build_number_above_the_headline_needs_no_label(case, is_noise):
    pages = [document("") | {"text": f"{line}\n\nGuide", "outline": "u1", "marks": None} for line in versions(case)]
    assert says_the_same(*pages) == is_noise


@pytest.mark.parametrize("body", ["<h2>Tides</h2>", "<p><b>Tides</b>", "<ul><li>Tides</ul>"])
def test_all_that_markdown_shows_is_a_change(body):
    assert not says_the_same(document("<p>Tides<p>They turn."), document(f"{body}<p>They turn."))


@pytest.mark.parametrize("column", [name for name in PAGE_COLUMNS if name not in ("outline", "marks")])
def test_every_column_from_the_page_counts(column):
    before = document("")
    assert not says_the_same(before, before | {column: '{"a": 1}'})


@pytest.mark.parametrize(
    ("column", "case", "is_noise"),
    [
        ("structured", '[{"dateModified": "2026-03-0<<2|3>>T08:00:00Z"}]', True),
        ("structured", '[{"interactionStatistic": {"userInteractionCount": <<1|2>>}}]', True),
        ("structured", '[{"offers": {"price": <<1|2>>}}]', False),
        ("structured", '[{"startDate": "2026-03-0<<2|3>>T08:00:00Z"}]', False),
        ("metadata", '{"og:image": "https://site.test/a.png?v=<<1|2>>", "generator": "Hugo 0.<<1|2>>"}', True),
        ("metadata", '{"author": "<<Ann|Bob>>"}', False),
        ("records", '{"posts": [{"age": "<<2|3>> hours ago", "link": "/a?csrf=<<x|y>>"}]}', True),
        ("fields", '{"views": <<12|13>>}', False),
        ("fields", '{"starts": "2026-03-02 08:00:0<<1|2>>"}', False),
        ("description", "<<12|13>> views · A guide to the harbour.", True),
        ("canonical", "https://site.test/a;jsessionid=<<1|2>>", True),
        ("published", "2027-05-<<13|14>>", True),
        ("published", "2026-03-<<13|14>>", False),
    ],
)
def test_noise_in_other_columns(column, case, is_noise):
    assert says_the_same(*(document("", **{column: version}) for version in versions(case))) == is_noise


@pytest.mark.parametrize(
    ("case", "is_picture", "is_noise"),
    [
        ("/a.pdf?X-Amz-Date=<<1|2>>&X-Amz-Signature=<<a|b>>", False, True),
        ("/a.pdf?sv=2022&se=2026-03-0<<2|3>>&sig=<<a|b>>", False, True),
        ("/a?utm_source=x&PHPSESSID=<<a|b>>", False, True),
        ("/get?file=1&k=<<Zx81Kq0PbT7mW2eL|9dK2mQ7xV0aB5nRt>>", False, True),
        ("/get/<<9f8e7d6c5b4a39281706|0a1b2c3d4e5f60718293>>/guide.pdf", False, True),
        ("/a.png?<<1772438401|1772524801>>", True, True),
        ("/assets/logo-<<BvK3x9aQ|D7fg2Hs1>>.svg", True, True),
        ("/_next/image?url=%2Fmedia%2Fa.<<2f3a9c1e|77c0d1e2>>.png&w=640", True, True),
        ("/assets/logo-<<Bx_q-mN3|D7fg2Hs1>>.svg", True, True),
        ("/build-<<4711|4712>>/map.png", True, True),
        ("/get?t=<<Zx81Kq0PbT7mW2eL|9dK2mQ7xV0aB5nRt>>", False, True),
        ("/get?jwt=<<eyJh.eyJa.Zk3|eyJh.eyJb.Ab7>>", False, True),
        ("/agenda?session=<<12|13>>", False, False),
        ("/sheet_<<STM32F103C8|STM32F407VG>>.pdf", False, False),
        ("/shoe.php?c=<<red|blue>>&w=200", True, False),
        ("/watch?v=<<dQw4w9WgXcQ|9bZkp7q19f0>>", False, False),
        ("/view?id=<<9f8e7d6c5b4a39281706|0a1b2c3d4e5f60718293>>&tab=1", False, False),
        ("/photos/<<2f3a9c1e|77c0d1e2>>/large.jpg", True, False),
        ("/media/<<2f3a9c1e|77c0d1e2>>.jpg", True, False),
        ("/post/tides-<<2f3a9c1e|77c0d1e2>>", False, False),
        ("/report-<<20260302|20260303>>.pdf", False, False),
        ("/tool-1.<<2|3>>.tar.gz", False, False),
        ("/docs?version=<<1|2>>", False, False),
        ("/chart.png?year=<<2025|2026>>", True, False),
    ],
)
def test_addresses(case, is_picture, is_noise):
    before, after = (quiet_address(version, is_picture) for version in versions(case))
    assert (before == after) == is_noise


@pytest.mark.parametrize(
    ("kept", "page", "is_copy"),
    [
        ("<p>Dogs travel free of charge.", "", True),
        ("", "<p>Dogs travel free of charge.", False),
        ("<p>See <a href=/en/fares>all our fares</a>.", "<p>See all our fares.", True),
        ("<p>See <a href=/en/fares>all our fares</a>.", "<p>See <a href=//m.test/de/fares>all our fares</a>.", True),
        ("<ul><li>Dogs<li>Cats</ul>", "<ul><li>Cats<li>Dogs</ul>", True),
        ("<ol><li>Open it<li>Drain it</ol>", "<ol><li>Drain it<li>Open it</ol>", False),
        ("<p>Adults<p>5 €<p>Children<p>3 €", "<p>Adults<p>3 €<p>Children<p>5 €", False),
        (
            "<p>May dogs come along? Yes. May cats come along? No.",
            "<p>May dogs come along? No. May cats come along? Yes.",
            False,
        ),
        (
            "<p>With:<ul><li>Tea</ul><p>Without:<ul><li>Jam</ul>",
            "<p>With:<ul><li>Jam</ul><p>Without:<ul><li>Tea</ul>",
            False,
        ),
        (f"<h2>A</h2><p>{prose(1)}<h2>B</h2><p>{prose(2)}", f"<h2>A</h2><p>{prose(2)}<h2>B</h2><p>{prose(1)}", False),
        ("<p>A. It is 5. B. It is 9. C. It is 9.", "<p>A. It is 5. B. It is 5. C. It is 9.", False),
        (f"<dl><dt>A<dd>{prose(1)}<dt>B<dd>{prose(2)}</dl>", f"<dl><dt>A<dd>{prose(2)}<dt>B<dd>{prose(1)}</dl>", False),
        ("<p>The limit is -5 degrees.", "<p>The limit is 5 degrees.", False),
    ],
    ids=range(13),
)
def test_one_page_says_all_that_another_does(kept, page, is_copy):
    assert says_all(document(kept), document(page)) == is_copy


@pytest.mark.parametrize("seed", range(20))
def test_order_of_sentences_never_counts_and_any_word_does(seed):
    chance, whole = random.Random(seed), document("")
    sentences = re.findall(r"\S[^.]*\.", TEXT)
    chance.shuffle(sentences)
    shuffled = "".join(chance.choice([" ", "<p>"]) + sentence for sentence in sentences).removeprefix("<p>")
    assert says_all(whole, document("", text=shuffled))
    words = TEXT.split()
    words.insert(chance.randrange(len(words)), chance.choice(["not", "7", "2026-03-02"]))
    edited = document("", text=" ".join(words))
    assert not says_all(whole, edited) and not says_the_same(document(""), edited)


@pytest.mark.parametrize("filler", ["1 ", "1,", "1:11 ", "a ", "updated ", "· ", "2 hours ago ", "x", "/", "1a"])
def test_long_odd_text_ends(filler):
    long = filler * (300_000 // len(filler))
    page = document("", description=long[:2000], fields=json.dumps({"a": long[:9000]})) | {"text": long, "marks": None}
    assert len(Statements(page).ids) and not says_the_same(page | {"fields": "{}"}, page)
