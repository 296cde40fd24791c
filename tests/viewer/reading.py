"""What a reader does with the page, and sees in it."""

from urllib.parse import parse_qsl, urlsplit

_IS_IN_SIGHT = """node => {
  const box = node.getClientRects()[0];
  return node.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
}"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def is_in_sight(locator):
    """Whether it is on the screen, and not scrolled out of its pane."""
    return locator.evaluate(_IS_IN_SIGHT)


def place_in_url(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def selected_seq(page):
    return page.locator(".selected .seq").first.inner_text()


def parts(page, within="#details"):
    """The label and the text of each part."""
    labels, texts = (page.locator(f"{within} .part .{name}").all_inner_texts() for name in ("label", "text"))
    return list(zip(labels, texts, strict=True))
