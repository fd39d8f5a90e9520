"""What a planner does on a page, by the words that they see."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def dialog(page):
    """The one on top."""
    return page.locator("dialog[open]").last


def press(page, label):
    within = dialog(page) if page.locator("dialog[open]").count() else page
    within.get_by_role("button", name=label, exact=True).click()


def fill(page, values):
    for label, value in values.items():
        dialog(page).get_by_label(label).first.fill(str(value))


def answer(page, question, reply):
    """To what is asked before a destructive step."""
    expect(page.locator("#confirm[open] h2")).to_have_text(question)
    press(page, reply)
    expect(page.locator("#confirm")).to_be_hidden()


def hear(page, text):
    expect(page.locator("#said")).to_contain_text(text)


def refusal(page):
    return dialog(page).locator(".problem")


def look_again(page):
    """Coming back to the tab updates it at once, which spares a test the wait for the next turn."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def names(page):
    return page.locator(".fleet .bearing > th a")


def drop(page, files):
    """`files` is each name's text."""
    dropped = page.evaluate_handle(
        """(files) => {
            const dropped = new DataTransfer();
            for (const [name, text] of Object.entries(files)) dropped.items.add(new File([text], name));
            return dropped;
        }""",
        files,
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
