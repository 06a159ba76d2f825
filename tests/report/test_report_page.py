import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from report.made_up import AWKWARD, predictions, result

from rotorkit import make_report

MARKUP = '"><script>x</script>'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def page():
    results = [result(MARKUP, labels=AWKWARD, marks=["leaky"], tags={"k": k}) for k in "12"]
    verdicts = predictions(
        {"source": MARKUP, "prediction": "$x$", "evidence": ["2X <up>", "1X & steady"]},
        {"velocity_rms_mm_s": 9.0},
    )
    text = make_report([*results, verdicts], format="html", machine="group2-rigid", title=MARKUP)
    return Page(text)


def test_the_page_needs_no_other_file_and_labels_add_no_markup(page):
    assert not {"script", "link", "b", "up"} & {tag for tag, _ in page.tags}
    links = [value for _, own in page.tags for key, value in own.items() if key in ("src", "href")]
    assert len(links) == 5  # scores, the sweep, two ROCs and the verdicts
    assert all(link.startswith("data:image/svg+xml;base64,") for link in links)
    assert {*AWKWARD, MARKUP} <= set(page.texts)


def test_figures_keep_labels_and_marks_as_text(page):
    images = [own["src"].partition(",")[2] for tag, own in page.tags if tag == "img"]
    texts = [list(ElementTree.fromstring(base64.b64decode(data)).itertext()) for data in images]
    assert all("[leaky]" in "".join(own) for own in texts[:4])
    assert "$x$" in texts[4]


def test_verdicts_come_with_evidence_zones_and_provenance(page):
    assert {"2X <up>", "1X & steady", "9.00", "evaluate"} <= set(page.texts)
    zones = [own["class"] for tag, own in page.tags if own.get("class", "").startswith("zone")]
    assert zones == ["zone A", "zone D"]
