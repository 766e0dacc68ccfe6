"""Headless Chromium, driven by Playwright."""

from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from tests.support.servers import program

expect.set_options(timeout=30_000)


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright:
        flags = ["--disable-background-networking", "--no-proxy-server"]
        browser = await playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        yield browser
        await browser.close()
