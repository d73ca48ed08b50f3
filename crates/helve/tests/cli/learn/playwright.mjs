// Visits each address in Chromium, while Playwright records: HAR-FILE CONTENT-POLICY URL...
import { execSync } from "node:child_process";
import { createRequire } from "node:module";

const { chromium } = createRequire(`${process.env.TOOLS}/`)("playwright-core");
const [path, content, ...urls] = process.argv.slice(2);
const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const context = await browser.newContext({ recordHar: { path, content } });
const page = await context.newPage();
for (const url of urls) await page.goto(url, { waitUntil: "networkidle" });
await context.close();
await browser.close();
