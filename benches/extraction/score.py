#!/usr/bin/env python3
"""Scores fetch_markdown on a corpus, with Python trafilatura beside it. See docs/web.md for the corpus's layout."""

from __future__ import annotations

import argparse
import gzip
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

import harness
import measures
import trafilatura

KINDS = {"code": measures.missing_code, "tables": measures.missing_tables, "headings": measures.missing_headings}
CALLS_A_ROUND = 1000
LARGE_PAGE_BYTES = 5_000_000


def read_pages(folder: Path) -> dict[str, bytes]:
    pages = {path.name.removesuffix(".html"): path.read_bytes() for path in folder.glob("*.html")}
    zipped = {
        path.name.removesuffix(".html.gz"): gzip.decompress(path.read_bytes()) for path in folder.glob("*.html.gz")
    }
    return dict(sorted((pages | zipped).items()))


def peer(page: bytes, *, for_articles: bool) -> str:
    """Each corpus gets the settings that score best on it."""
    html = page.decode(errors="replace")
    if for_articles:
        return trafilatura.extract(html, include_comments=False) or ""
    return trafilatura.extract(html, output_format="markdown", include_formatting=True) or ""


def report_documentation(name: str, folder: Path, outputs: Mapping[str, str], verbose: bool) -> None:
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    figures = []
    for kind, find_missing in KINDS.items():
        missing = [(page, part) for page, text in outputs.items() for part in find_missing(text, expected[page])]
        total = sum(len(expected[page][kind]) for page in outputs)
        figures.append(f"{kind} {total - len(missing)}/{total} ({1 - len(missing) / max(total, 1):.1%})")
        for page, part in missing if verbose else []:
            print(f"    {page} lacks {kind}: {part[:100]!r}")
    print(f"  {name}: {', '.join(figures)}")


def report_articles(name: str, folder: Path, outputs: Mapping[str, str], verbose: bool) -> None:
    truth = json.loads((folder / "ground-truth.json").read_text(encoding="utf-8"))
    scores = {page: measures.precision_and_recall(text, truth[page]["articleBody"]) for page, text in outputs.items()}
    for page, (precision, recall) in scores.items():
        if verbose and min(precision or 0, recall) < 0.9:
            print(f"    {page[:12]}: precision {precision or 0:.2f}, recall {recall:.2f}")
    print("  {}: F1 {:.3f}, precision {:.3f}, recall {:.3f}".format(name, *measures.f1(list(scores.values()))))


def cpu_ms(clock: Callable[[], float], count: int, work: Callable[[], object]) -> float:
    started = clock()
    work()
    return (clock() - started) * 1000 / count


def score(folder: Path, options: argparse.Namespace) -> None:
    pages, for_articles = read_pages(folder), folder.name == "articles"
    report = report_articles if for_articles else report_documentation
    print(f"{folder.name}, {len(pages)} pages")
    with harness.serve(pages) as base, harness.start(options.lookout) as lookout:
        outputs = {name: harness.markdown(lookout, f"{base}/{name}") for name in pages}
        report("Lookout", folder, outputs, options.verbose)
        for name, text in outputs.items() if options.save else []:
            (options.save / f"{name}.md").write_text(text, encoding="utf-8")
        if not options.rounds:
            return
        report(
            "trafilatura", folder, {name: peer(page, for_articles=for_articles) for name, page in pages.items()}, False
        )

        def fetch_all() -> None:
            for name in pages:
                harness.fetch(lookout, url=f"{base}/{name}", max_chars=40_000_000, fresh=True)

        def extract_all() -> None:
            for page in pages.values():
                peer(page, for_articles=for_articles)

        rounds = [
            (cpu_ms(lookout.cpu_seconds, len(pages), fetch_all), cpu_ms(time.thread_time, len(pages), extract_all))
            for _ in range(options.rounds)
        ]
    ours, theirs = (median(times) for times in zip(*rounds, strict=True))
    print(f"  CPU for a page: Lookout {ours:.2f} ms, trafilatura {theirs:.1f} ms, ratio {theirs / ours:.1f}")


def large_page(page: bytes) -> bytes:
    """Repeats what is in the page's <main>, or else its <body>, up to 5 MB."""
    tag = b"main" if b"</main>" in page else b"body"
    start, end = page.index(b">", page.index(b"<" + tag)) + 1, page.rindex(b"</" + tag)
    return page[:start] + page[start:end] * (LARGE_PAGE_BYTES // (end - start) + 1) + page[end:]


def time_large_pages(pages: Mapping[str, bytes], binary: Path) -> None:
    """Each in a new process, so that the peak of memory is that page's."""
    runs = []
    for name, page in pages.items():
        with harness.serve({name: large_page(page)}) as base, harness.start(binary) as lookout:
            started = time.perf_counter()
            text, failed = harness.fetch(lookout, url=f"{base}/{name}")
            assert not failed, text
            runs.append((time.perf_counter() - started, lookout.cpu_seconds(), lookout.megabytes("VmHWM")))
    print(
        "5 MB pages, the worst of {}: {:.2f} s, {:.2f} s of CPU, {:.0f} MB".format(
            len(runs), *map(max, zip(*runs, strict=True))
        )
    )


def time_cached_calls(page: bytes, options: argparse.Namespace) -> None:
    """The call that does nothing is one that is refused for its empty `url`, after the same call path."""
    with harness.serve({"page": page}) as base, harness.start(options.lookout) as lookout:

        def cost(url: str) -> float:
            return cpu_ms(
                lookout.cpu_seconds,
                CALLS_A_ROUND,
                lambda: [harness.fetch(lookout, url=url) for _ in range(CALLS_A_ROUND)],
            )

        harness.fetch(lookout, url=f"{base}/page")
        rounds = [(cost(f"{base}/page"), cost("")) for _ in range(options.rounds)]
    cached, nothing = (median(times) * 1000 for times in zip(*rounds, strict=True))
    print(f"CPU for a call: cached {cached:.0f} µs, doing nothing {nothing:.0f} µs, ratio {cached / nothing:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder that holds docs/, articles/ or both")
    parser.add_argument("--lookout", type=Path, default=Path("target/release/lookout"), help="the binary")
    parser.add_argument("--rounds", type=int, default=3, help="rounds of timing; 0 scores Lookout's output only")
    parser.add_argument("--verbose", action="store_true", help="list what is missing, and the weakest articles")
    parser.add_argument("--save", type=Path, help="an existing folder to write Lookout's Markdown to")
    options = parser.parse_args()
    folders = [folder for name in ("docs", "articles") if read_pages(folder := options.corpus / name)]
    if not folders:
        parser.error(f"{options.corpus} has no .html or .html.gz files in docs/ or articles/")
    for folder in folders:
        score(folder, options)
    if options.rounds:
        pages = read_pages(folders[0])
        time_large_pages({name: page for name, page in pages.items() if b"</body>" in page}, options.lookout)
        time_cached_calls(max(pages.values(), key=len), options)


if __name__ == "__main__":
    main()
