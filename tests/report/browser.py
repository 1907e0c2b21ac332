"""Headless Chromium, and the report's tables as a reader works them."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in ("headless", "disable-background-networking", "disable-component-update", "no-first-run"):
        options.add_argument(f"--{flag}")
    options.add_argument("--disable-dev-shm-usage")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # With both paths given, Selenium looks for no downloads.
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))


def set_screen(browser, width, height):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


class Table:
    def __init__(self, browser, title, within=""):
        self.browser = browser
        self.box = browser.find_element(By.XPATH, f'{within}//details[summary/h3="{title}"]')
        if not self.box.get_attribute("open"):
            self.click(self.find("summary"))
            browser.execute_async_script("setTimeout(arguments[0])")  # the toggle event is queued

    def find(self, selector):
        return self.box.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...arguments[0].querySelectorAll(arguments[1])].map(node => node.textContent)"
        return self.browser.execute_script(script, self.box, selector)

    def column(self, heading):
        return self.texts(f"tbody tr:not(.example) td:nth-child({self.texts('th').index(heading) + 1})")

    def click(self, element):
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def press(self, label):
        self.click(self.box.find_element(By.XPATH, f'.//button[.="{label}"]'))

    def search(self, text):
        self.find("input").send_keys(Keys.CONTROL, "a", Keys.NULL, text)

    def choose(self, menu, text):
        Select(self.find(f'select[aria-label="{menu}"]')).select_by_visible_text(text)

    def open_example(self):
        """The prompts of the first row's example."""
        self.click(self.find("tbody button"))
        return self.texts(".example pre")
