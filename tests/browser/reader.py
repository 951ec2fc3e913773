"""A page in the browser, as a reader meets it."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait


class Reader:
    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.all(selector)[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def rows(self, card):
        script = (
            "return [...document.querySelectorAll(arguments[0] + ' tbody tr')]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))"
        )
        return self.browser.execute_script(script, card)

    def wait_for(self, condition):
        WebDriverWait(self.browser, 120, 0.02).until(lambda _: condition())

    def settle(self):
        """Lets scrolling, and what it sets off, come to an end."""
        script = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.browser.execute_async_script(script)

    def tooltip(self):
        return self.one("#tooltip").text.splitlines()

    def point_at(self, element, right=0.0, down=0.0):
        """The offsets are from the element's centre, in its own sizes. Returns the tooltip."""
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        self.settle()
        x, y = right * element.rect["width"], down * element.rect["height"]
        moves = ActionChains(self.browser, duration=0)
        moves.move_to_element_with_offset(element, round(x), round(y)).perform()
        return self.tooltip()

    def click_at(self, element):
        self.point_at(element)
        ActionChains(self.browser, duration=0).click().perform()

    def keys(self, *keys):
        """Returns the tooltip."""
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()
        self.settle()
        return self.tooltip()

    def tab_to(self, selector):
        """Reaches an element from the one before it with Tab. Returns the tooltip."""
        self.browser.execute_script("document.querySelector(arguments[0]).focus()", selector)
        back = ActionChains(self.browser, duration=0).key_down(Keys.SHIFT).send_keys(Keys.TAB)
        back.key_up(Keys.SHIFT).perform()
        return self.keys(Keys.TAB)

    def press(self, label, within="main"):
        """By keyboard."""
        self.one(within).find_element(By.XPATH, f".//button[.='{label}']").send_keys(Keys.ENTER)

    def enter(self, within, text):
        box = self.one(f"{within} input")
        box.clear()
        box.send_keys(text, Keys.ENTER)

    def cut_off(self):
        """Whatever reaches past the window or scrolls sideways, but for a zoomed timeline."""
        return self.browser.execute_script(
            """
            const edge = document.documentElement.clientWidth;
            return [...document.querySelectorAll("td, svg, dd, h1, h2, button, .scroll")]
              .filter((e) => e.getBoundingClientRect().right > edge ||
                             (e.matches(".scroll") && e.scrollWidth > e.clientWidth))
              .map((e) => e.outerHTML.slice(0, 100));
            """
        )
