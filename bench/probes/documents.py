"""The limits of `extract` and `pdf read`."""

import zlib
from collections.abc import Callable

from .calls import LARGE, OVER
from .rig import MIB, Act, Case, Outcome, Rig, given
from .wire import promising

PROSE = "<p>A sentence of the kind that an article has, which goes on for a while.</p>"


def extracting(make: Callable[[], str], *flags: str, name: str = "page.html") -> Act:
    return lambda rig: rig.call("extract", rig.write(name, make()), *flags)


def selecting(make: Callable[[], str]) -> Act:
    return lambda rig: rig.pipeline(
        {"exec": {"command": "cat", "args": [rig.write("a.xml", make())], "parse": "text"}},
        {"select-xml": {"xpath": "/a"}},
    )


def pdf(pages: int, packed: bytes = zlib.compress(b"BT /F 12 Tf 9 700 Td (Words) Tj ET")) -> bytes:
    """Pages that each show the deflated content `packed`."""
    kids = b" ".join(b"%d 0 R" % (5 + page) for page in range(pages))
    page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%b]>>" % (pages, kids),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        b"<</Filter/FlateDecode/Length %d>>\nstream\n%b\nendstream" % (len(packed), packed),
        *[page + b"/Resources<</Font<</F 3 0 R>>>>>>"] * pages,
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n" % (len(objects) + 1, len(body))
    return body + table + trailer + b"%%EOF\n"


def pdf_bomb(rig: Rig) -> Outcome:
    """After a full flush a block stands alone, so one megabyte of spaces can be repeated."""
    packer = zlib.compressobj()
    first, block = (packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return rig.call("pdf", "read", rig.write("a.pdf", pdf(1, first + block * 1024)))


def links(count: int) -> str:
    return "".join(f'<p>See <a href="http://a.test/{n}">page {n}</a> too</p>' for n in range(count))


def spanning() -> str:
    """The cell after the wide one starts in the column of `In`, if that spans just 1,000."""
    head = '<tr><th colspan="999">Wide<th>Before<th>In<th>After'
    return f'{PROSE}<table>{head}<tr><td colspan="1001">wide<td>next</table>'


def reopening() -> str:
    """Unclosed elements are copied into each later paragraph: five nodes to four bytes."""
    return "<p><b><i><u>" + "<p>x" * 1000


CASES = [
    Case("A file for `extract`", given(128 * MIB + 1, "extract ./big"), OVER, "128 MiB"),
    Case("A file for `pdf read`", given(128 * MIB + 1, "pdf read big"), OVER, "128 MiB"),
    Case(
        "A reply to `extract`",
        lambda rig: rig.call("extract", rig.serve(promising(128 * MIB + 1))),
        LARGE,
        "128 MiB",
    ),
    Case("HTML's levels", extracting(lambda: "<div>" * 513 + PROSE), OVER, "512"),
    Case("HTML's nodes", extracting(lambda: "<br>" * 1_000_001), OVER, "1000000", cpu=3, mb=300),
    Case("More nodes than bytes", extracting(reopening), OVER, f"{len(reopening()) + 64} nodes"),
    Case(
        "HTML's attributes",
        extracting(lambda: f"<p {' '.join(f'a{n}' for n in range(1025))}>text"),
        OVER,
        "1024",
    ),
    Case(
        "HTML's text",
        extracting(lambda: f"<p>{'word ' * 1000}</p>" * 6800),
        OVER,
        "32 MiB",
        cpu=4,
        mb=300,
    ),
    Case("XML's levels", selecting(lambda: "<a>" * 128 + "</a>" * 128), OVER, "127"),
    Case(
        "XML's elements",
        selecting(lambda: f"<a>{'<b/>' * 1_000_000}</a>"),
        OVER,
        "1000000",
        cpu=2,
        mb=300,
    ),
    Case("`colspan`", extracting(spanning), "ok", "| wide | | next | |"),
    Case("A PDF's memory", pdf_bomb, "invalid_content", "1 GiB", cpu=8, mb=1100),
    Case(
        "A PDF's pages",
        lambda rig: rig.call("pdf", "read", rig.write("a.pdf", pdf(21))),
        "ok",
        "--first-page 21",
        lambda texts: texts[0].count("\f") == 20,
    ),
    Case(
        "Content",
        extracting(lambda: "x" * 50_001, name="a.txt"),
        "ok",
        holds=lambda page: page["truncated"] and page["content"].count("x") == 50_000,
    ),
    Case(
        "`--max-chars`",
        extracting(lambda: PROSE, "--max-chars", "1000001"),
        "invalid_input",
        "1000000",
    ),
    Case("Links", extracting(lambda: links(101)), "ok", holds=lambda it: len(it["links"]) == 100),
    Case("`--max-links`", extracting(lambda: PROSE, "--max-links=1001"), "invalid_input", "1000"),
    Case(
        "Headings",
        extracting(lambda: f"<h2>Part</h2>{PROSE}" * 201),
        "ok",
        holds=lambda page: (len(page["headings"]), page["heading_count"]) == (200, 201),
    ),
    Case(
        "A title",
        extracting(lambda: f"<title>{'x' * 501}</title>{PROSE}"),
        "ok",
        holds=lambda page: 490 < page["title"].count("x") <= 500,
    ),
    Case(
        "A heading",
        extracting(lambda: f"<h2>{'x' * 501}</h2>{PROSE}"),
        "ok",
        holds=lambda page: page["headings"][0]["title"] == "x" * 500,
    ),
    Case(
        "A link's text",
        extracting(lambda: f'{PROSE * 20}<p>See <a href="http://a.test/">{"x" * 501}</a></p>'),
        "ok",
        holds=lambda page: page["links"][0]["text"] == "x" * 500,
    ),
    Case(
        "A link's address",
        extracting(lambda: f'{links(1)}<p>And <a href="{"http://a.test/":x<2049}">this</a></p>'),
        "ok",
        holds=lambda page: len(page["links"]) == 1,
    ),
]
