//! Headless Chromium, through chromedriver.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use fantoccini::elements::Element;
use fantoccini::{ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};
use serde_json::{Value, json};

use crate::client::Client;
use crate::process::Process;
use crate::program::optional_program;
use crate::wait::{eventually, eventually_some};

const FLAGS: [&str; 10] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    // A page that loads anything from elsewhere fails, and says so in `errors`.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

/// One window with an empty profile. Methods take CSS selectors, and wait for their element.
pub struct Browser {
    /// For whatever the methods here lack.
    pub page: fantoccini::Client,
    session: Client,
    driver: Driver,
}

/// Leads a process group, so that Chromium ends with it.
struct Driver(Process);

impl Drop for Driver {
    fn drop(&mut self) {
        killpg(Pid::from_raw(self.0.pid() as i32), Signal::SIGKILL).ok();
    }
}

impl Browser {
    /// `let Some(browser) = Browser::start().await else { return };`: see [`optional_program`].
    pub async fn start() -> Option<Self> {
        let chromium = optional_program("chromium")?;
        let mut command = Command::new(optional_program("chromedriver")?);
        let folder = tempfile::tempdir().unwrap();
        command.arg("--port=0").process_group(0);
        command.envs(["HOME", "TMPDIR"].map(|name| (name, folder.path())));
        let driver = Driver(Process::spawn(command, folder, ""));
        let port = driver.0.printed("ChromeDriver was started successfully on port ").await;
        let url = format!("http://127.0.0.1:{}", port.trim_end_matches('.'));

        let mut flags = FLAGS.to_vec();
        flags.extend(geteuid().is_root().then_some("--no-sandbox"));
        let capabilities = json!({
            "goog:chromeOptions": {"binary": chromium, "args": flags},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(capabilities.as_object().unwrap().clone());
        let page = builder.connect(&url).await.expect("Chromium did not start");
        let id = page.session_id().await.unwrap().unwrap();
        let browser = Self { page, session: Client::new(&format!("{url}/session/{id}")), driver };
        browser.resize(1280, 800).await;
        Some(browser)
    }

    pub async fn goto(&self, url: &str) {
        self.page.goto(url).await.unwrap();
    }

    pub async fn find(&self, selector: &str) -> Element {
        let what = format!("the page has `{selector}`");
        eventually_some(&what, async || self.page.find(Locator::Css(selector)).await.ok()).await
    }

    pub async fn click(&self, selector: &str) {
        self.click_at(Locator::Css(selector)).await;
    }

    /// Clicks the first link or button that reads `label`.
    pub async fn press(&self, label: &str) {
        let path = format!("(//a | //button)[normalize-space() = \"{label}\"]");
        self.click_at(Locator::XPath(&path)).await;
    }

    /// Replaces what a field holds.
    pub async fn fill(&self, selector: &str, text: &str) {
        let field = self.find(selector).await;
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// The visible text of the first match.
    pub async fn text(&self, selector: &str) -> String {
        eventually_some(&format!("the page has `{selector}`"), async || {
            self.page.find(Locator::Css(selector)).await.ok()?.text().await.ok()
        })
        .await
    }

    pub async fn wait_for_text(&self, selector: &str, needle: &str) {
        let what = format!("`{selector}` shows {needle:?}");
        eventually(&what, async || self.text(selector).await.contains(needle)).await;
    }

    /// Runs the body of a JavaScript function, and gives what it returns.
    pub async fn run(&self, script: &str) -> Value {
        self.page.execute(script, Vec::new()).await.unwrap()
    }

    /// What the browser's console reported since the last call: exceptions, blocked or failed loads.
    pub async fn errors(&self) -> Vec<String> {
        let log = self.session.post("/se/log", json!({"type": "browser"})).await.expect(200);
        log["value"].as_array().unwrap().iter().map(|entry| entry["message"].to_string()).collect()
    }

    /// Sets the viewport, in CSS pixels.
    pub async fn resize(&self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size).await;
    }

    /// Prefers `light` or `dark`.
    pub async fn color_scheme(&self, scheme: &str) {
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.devtools("Emulation.setEmulatedMedia", media).await;
    }

    /// Saves the viewport as a PNG.
    pub async fn screenshot(&self, path: impl AsRef<Path>) {
        fs::write(path, self.page.screenshot().await.unwrap()).unwrap();
    }

    /// Tries until it lands, since a page may replace an element just after it was found.
    async fn click_at(&self, locator: Locator<'_>) {
        eventually_some(&format!("{locator:?} takes a click"), async || {
            assert!(self.driver.0.is_running(), "chromedriver has ended");
            self.page.find(locator).await.ok()?.click().await.ok()
        })
        .await;
    }

    async fn devtools(&self, command: &str, params: Value) {
        let call = json!({"cmd": command, "params": params});
        self.session.post("/goog/cdp/execute", call).await.expect(200);
    }
}
