from html.parser import HTMLParser

from tensormill.reports.page import Page, combine


class Frames(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.documents = []
        self.feed(page.decode())

    def handle_starttag(self, tag, attrs):
        assert tag != "script"
        if tag == "iframe":
            self.documents.append(dict(attrs)["srcdoc"].encode())


def test_combined_reports_stay_whole_whatever_their_text():
    pages = [Page(title, "\udcff", "Done.", "good").render() for title in ('"></iframe><script>', "</body> & ü")]
    assert Frames(combine(pages)).documents == pages
    assert combine(pages[:1]) == pages[0]
