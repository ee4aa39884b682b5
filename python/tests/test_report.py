"""The report, used in headless Chromium as a designer would."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

MARKUP = "</script><img src=x onerror=alert(1)><!--"
FORMULA = '=1+1,"top"'

# A pair of lines with a wide stretch, over a floating patch.
PROJECT = f"""\
units = "mm"
parameters = {{ w = 2.0 }}
sweep = {{ start = "0 Hz", stop = "10 GHz", points = 101 }}
mesh = {{ cell = 1.8 }}
solve = {{ accuracy = "draft" }}
shape = [
  {{ layer = '{FORMULA}', rectangle = {{ x = [-9, 9], y = [0.5, 1.5] }} }},
  {{ layer = '{FORMULA}', rectangle = {{ x = [-9, 9], y = [-1.5, -0.5] }} }},
  {{ layer = '{FORMULA}', rectangle = {{ x = [-4, 4], y = [0.5, "0.5 + w"] }} }},
  {{ layer = '{FORMULA}', rectangle = {{ x = [-4, 4], y = ["-0.5 - w", -0.5] }} }},
  {{ layer = '{MARKUP}', rectangle = {{ x = [-2, 2], y = [1, 2] }} }},
]
port = [
  {{ layer = '{FORMULA}', at = [-9, 1], name = '{MARKUP}' }},
  {{ layer = '{FORMULA}', at = [-9, -1] }},
  {{ layer = '{FORMULA}', at = [9, 1] }},
  {{ layer = '{FORMULA}', at = [9, -1] }},
]

[stack]
below = "ground"
layers = [
  {{ metal = '{FORMULA}' }},
  {{ dielectric = "upper", thickness = 0.25, er = 3.66 }},
  {{ metal = '{MARKUP}' }},
  {{ dielectric = "lower", thickness = 0.25, er = 3.66 }},
]
"""
# In GHz: between the sweep's rows, short of both its ends, and with a hole from 3.85 to 6.05.
MEASURED = [*np.arange(2.05, 3.9, 0.2), *np.arange(6.05, 8, 0.2)]
WHOLE = "Magnitude in dB, from 0 Hz to 10 GHz"


@pytest.fixture(scope="module")
def report(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("private")
    (folder / "pair.toml").write_text(PROJECT)
    # Every entry is -2 dB for each GHz, at an angle that wraps between 2.25 and 2.45 GHz.
    rows = (f"{f:.2f}" + f"{f' {-2 * f:.2f} {80 * f - 8:.1f}' * 4}\n" * 4 for f in MEASURED)
    (folder / "lab.s4p").write_text("# GHz S DB R 50\n" + "".join(rows))
    program = os.environ.get("PLANAREM")
    flags = "--set w=3 --pairs 1+2,3+4 --gradient w --spread w=0.02 --report pair.html"
    line = [*([program] if program else [sys.executable, "-m", "planarem"]), "solve"]
    line += [folder / "pair.toml", "--measured", folder / "lab.s4p", *flags.split()]
    subprocess.run(line, cwd=folder, check=True)
    return folder / "pair.html"


@pytest.fixture(scope="module")
def data(report: Path) -> dict:
    text = report.read_text(encoding="utf-8")
    return json.loads(text.split('type="application/json">')[1].split("</script>")[0])


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser: Browser, report: Path, **device) -> Iterator[Page]:
    """The page. Afterwards, it must have logged nothing and loaded nothing."""
    page = browser.new_page(**device)
    page.set_default_timeout(10_000)
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url == report.as_uri() or faults.append(sent.url))
    page.goto(report.as_uri())
    expect(plot_of(figure(page, "Magnitude in dB"))).to_have_attribute("aria-label", WHOLE)
    yield page
    page.close()
    assert not faults


@pytest.fixture
def page(browser: Browser, report: Path) -> Iterator[Page]:
    yield from opened(browser, report, viewport={"width": 1100, "height": 640})


@pytest.fixture
def phone(browser: Browser, report: Path) -> Iterator[Page]:
    size = {"width": 360, "height": 740}
    yield from opened(browser, report, viewport=size, is_mobile=True, has_touch=True)


def figure(page: Page, title: str, section: str = "scattering") -> Locator:
    return page.locator(f"#{section}").get_by_role("figure", name=title)


def plot_of(figure: Locator) -> Locator:
    return figure.get_by_role("application")


def press(within: Locator | Page, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).click()


def spot(figure: Locator, across: float, down: float = 0.5) -> tuple[float, float]:
    """A place on the screen, as shares of a line chart's axes or of another plot's area."""
    area = figure.locator(".u-over, .plot > canvas, .plot > svg")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def zoom_of(figure: Locator) -> list[float]:
    """The ends of the frequency axis in GHz."""
    ends = re.findall(r"([\d.]+) (\w?)Hz", plot_of(figure).get_attribute("aria-label"))
    return [float(value) * {"": 1e-9, "M": 1e-3, "G": 1}[prefix] for value, prefix in ends]


def readout(figure: Locator) -> dict[str, list[str]]:
    """By curve: the value at the cursor, then at each marker. The heading's name is empty."""
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    rows = figure.locator("tr").evaluate_all(cells)
    return {name: [text.replace("\n", " ") for text in rest] for name, *rest in rows}


def number(text: str) -> float:
    return float(text.replace("\N{MINUS SIGN}", "-"))


def pixels(within: Locator) -> list[str]:
    return within.locator("canvas").evaluate_all("all => all.map(one => one.toDataURL())")


def saved(figure: Locator, kind: str) -> Path:
    with figure.page.expect_download() as download:
        press(figure, f"Save as {kind}")
    assert download.value.suggested_filename.endswith(f".{kind.lower()}")
    return download.value.path()


def saved_table(figure: Locator) -> list[dict[str, str]]:
    with saved(figure, "CSV").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def column(table: list[dict[str, str]], start: str) -> np.ndarray:
    (name,) = (name for name in table[0] if name.startswith(start))
    return np.array([float(row[name]) for row in table if row[name]])


def decibels(entry: dict) -> np.ndarray:
    return 20 * np.log10(np.maximum(np.hypot(*np.transpose(entry["values"])), 1e-30))


def test_the_page_says_what_was_solved_and_keeps_names_as_text(page, report):
    assert report.stat().st_size < 1e6
    assert report.parent.name not in report.read_text(encoding="utf-8")
    for section in ["patterns", "source"]:
        page.locator(f"#{section}").evaluate("section => section.open = true")
    expect(figure(page, "Gain in dBi at φ = 0°", "patterns")).to_contain_text("total")
    for place, text in [
        ("header", "w = 3"),
        ("#source .settings", "w = 3"),
        ("#scattering", "lab.s4p"),
        ("#scattering", "w ± 0.02"),
        ("#mixed", "1+2, 3+4"),
        ("#impedances", f"port 1 {MARKUP}"),
        ("#currents", MARKUP),
        ("#layout", MARKUP),
        ("#run", "Solver"),
    ]:
        expect(page.locator(place)).to_contain_text(text)
    assert page.locator("img").count() == 0
    assert not re.search("NaN|undefined|null", page.locator("main").text_content())


def test_the_mouse_zooms_and_markers_stay(page, data):
    magnitude, phase = figure(page, "Magnitude in dB"), figure(page, "Phase")
    page.mouse.click(*spot(magnitude, 0.3))
    page.mouse.move(*spot(magnitude, 0.2))
    page.mouse.down()
    page.mouse.move(*spot(magnitude, 0.6), steps=2)
    page.mouse.up()
    assert zoom_of(magnitude) == zoom_of(phase) == pytest.approx([2, 6], abs=0.05)

    page.mouse.click(*spot(magnitude, 0.75))
    page.mouse.wheel(0, -100)
    expect(plot_of(magnitude)).to_have_attribute("aria-label", re.compile(r"from 2\.[5-7]"))
    press(magnitude, "Reset the zoom")
    assert zoom_of(phase) == [0, 10]

    press(page.locator("#scattering"), "S33")
    expect(magnitude).to_contain_text("S33")
    values, s33 = readout(magnitude), decibels(data["solved"]["entries"][10])
    assert values[""][1:3] == ["M1 3 GHz", "M2 5 GHz"]
    expected = [s33[30], s33[50], s33[50] - s33[30]]
    assert [*map(number, values["S33"][1:])] == pytest.approx(expected, rel=1e-3)
    ohms = data["solved"]["impedances"][0][30][0]
    assert readout(figure(page, "Smith"))["S11"][1].startswith(f"{ohms:.4g} ")
    press(page.locator("#scattering"), "Remove M1")
    assert readout(phase)[""][1:] == ["M2 5 GHz"]


def test_a_measurement_is_read_only_where_it_has_values(page):
    magnitude = figure(page, "Magnitude in dB")
    for gigahertz, covered in [(2, 0), (2.1, 1), (3.8, 1), (3.9, 0), (5, 0), (7, 1), (8, 0)]:
        page.mouse.move(*spot(magnitude, gigahertz / 10))
        values = readout(magnitude)
        assert values[""] == [f"{gigahertz} GHz"]
        if covered:
            assert number(values["S21 measured"][0]) == pytest.approx(-2 * gigahertz, abs=1e-3)
        else:
            assert values["S21 measured"] == ["\N{EN DASH}"]
    page.mouse.move(*spot(magnitude, 0.24))
    assert number(readout(figure(page, "Phase"))["S21 measured"][0]) == pytest.approx(-176)


def test_bands_end_where_the_curves_cross_their_levels(page, data):
    bands = figure(page, "Bandwidths")
    s11, _, s31 = map(decibels, data["solved"]["entries"][:3])
    for match, depth in [(-10, 3), (-15, 1)]:
        table = saved_table(bands)
        for name, curve, level in [("S11", s11, match), ("S31", s31, s31.max() - depth)]:
            first = next(row for row in table if row["curve"] == name)
            edge, frequencies = float(first["to in Hz"]), data["solved"]["frequencies"]
            assert np.interp(edge, frequencies, curve) == pytest.approx(level)
            assert len(set(curve[np.less(frequencies, edge)] > level)) == 1
            expect(bands).to_contain_text(f"{edge / (1e9 if edge >= 1e9 else 1e6):.5g} ")
        for name, value in [("Level of a match", "-15"), ("Depth of a pass band", "1")]:
            bands.get_by_label(name).fill(value)
            page.keyboard.press("Enter")
    measured = [row for row in table if row["curve"] == "S11 measured"]
    assert column(measured, "from") == pytest.approx([7.5e9])
    # The hole parts the measurement's match in two.
    bands.get_by_label("Level of a match").fill("-5")
    page.keyboard.press("Enter")
    measured = [row for row in saved_table(bands) if row["curve"] == "S11 measured"]
    assert column(measured, "to") == pytest.approx([3.85e9, 7.85e9])
    assert [row["open edges"] for row in measured] == ["to", "from to"]


def test_plots_and_their_tables_are_saved(page, data):
    solved, magnitude = data["solved"], figure(page, "Magnitude in dB")
    table, s31 = saved_table(magnitude), solved["entries"][2]
    assert column(table, "S31:") == pytest.approx(decibels(s31))
    assert column(table, "S31 measured") == pytest.approx(-2 * np.array(MEASURED), abs=1e-3)
    high = [10 ** (db / 20) + s for db, s in zip(decibels(s31), s31["spread"], strict=True)]
    assert column(table, "S31 ± \N{GREEK SMALL LETTER SIGMA}: high") == pytest.approx(
        20 * np.log10(high)
    )

    (sdd21,) = (entry for entry in solved["mixed"] if entry["name"] == "Sdd21")
    table = saved_table(figure(page, "Magnitude", "mixed"))
    assert column(table, "Sdd21:") == pytest.approx(decibels(sdd21))
    table = saved_table(figure(page, "Group delay in ps", "mixed"))
    delays = [1e12 * delay for delay in sdd21["delay"] if delay is not None]
    assert column(table, "Sdd21:") == pytest.approx(delays)
    table, trace = saved_table(figure(page, "TDR", "tdr")), data["tdr"]["traces"][0]
    ohms = [value for value in trace["ohms"] if value is not None]
    assert column(table, trace["name"]) == pytest.approx(ohms)

    currents = figure(page, "Surface current", "currents")
    assert {row["layer"] for row in saved_table(currents)} == {f"'{FORMULA}", MARKUP}
    for one in [magnitude, figure(page, "Smith"), currents]:
        picture = saved(one, "PNG").read_bytes()
        assert picture.startswith(b"\x89PNG") and len(picture) > 20_000
        assert int.from_bytes(picture[16:20]) > 1000
    savable = page.locator("figure:has(.plot):has([title$=PNG], [title$=SVG])")
    assert savable.count() == page.locator(".plot").count()


def test_layers_hide_and_the_clipped_scale_names_its_peak(page, data):
    currents = figure(page, "Surface current", "currents")
    sizes = [np.linalg.norm(cells, axis=1).max() for cells in data["views"][0]["currents"]]
    caption = currents.locator("canvas").get_attribute("aria-label")
    value, prefix = re.search(r"clipped: the peak is ([\d.]+) (k?)A/m", caption).groups()
    assert float(value) * (1000 if prefix else 1) == pytest.approx(max(sizes), rel=0.01)
    before = pixels(currents)
    page.mouse.move(*spot(currents, 0.5, 0.23))
    expect(currents.locator(".reading")).to_contain_text(FORMULA)
    press(currents, FORMULA)
    page.mouse.move(*spot(currents, 0.5, 0.23))
    expect(currents.locator(".reading")).to_contain_text(MARKUP)
    assert pixels(currents) != before

    layout = figure(page, "Mesh and ports", "layout")
    press(layout, FORMULA)
    lower, upper = layout.locator(".mesh").all()
    assert lower.is_visible() and not upper.is_visible()
    meshes = ElementTree.parse(saved(layout, "SVG")).findall("*[@class='mesh']")
    assert [mesh.get("display") for mesh in meshes] == [None, "none"]
    width = lower.bounding_box()["width"]
    plot_of(layout).press("+")
    assert lower.bounding_box()["width"] == pytest.approx(1.5 * width, rel=0.05)


def test_many_curves_look_different_and_the_theme_follows_the_system(page):
    off = page.locator("#scattering [role=toolbar] [aria-pressed=false]")
    off.evaluate_all("all => all.forEach(button => button.click())")
    legend = figure(page, "Phase").locator(".readout")
    expect(legend).to_contain_text("S44 measured")
    assert len(set(pixels(legend))) == 32

    body, plot = page.locator("body"), plot_of(figure(page, "Magnitude in dB"))
    light = pixels(plot)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", "rgb(16, 19, 24)")
    assert pixels(plot) != light
    press(page, "light")
    expect(body).to_have_css("background-color", "rgb(244, 245, 248)")


def test_the_keyboard_does_it_all(page):
    magnitude, keys = figure(page, "Magnitude in dB"), page.keyboard
    for _ in range(20):
        keys.press("Tab")
        if magnitude.locator(".plot:focus").count():
            break
    for key in ["ArrowRight", "ArrowRight", "Enter", "ArrowLeft", "+", "+"]:
        keys.press(key)
    assert readout(magnitude)[""] == ["5.1 GHz", "M1 5.2 GHz"]
    low, high = zoom_of(magnitude)
    assert high - low == pytest.approx(10 / 1.5**2, rel=1e-3)
    keys.press("Shift+ArrowRight")
    assert zoom_of(magnitude)[0] > low
    keys.press("0")
    assert zoom_of(magnitude) == [0, 10]
    page.locator("#scattering").get_by_label("M1 in GHz").fill("2.345")
    keys.press("Enter")
    assert readout(magnitude)["S11 measured"][1] == "\N{MINUS SIGN}4.69"


def test_a_phone_fits_the_page_and_zooms_by_touch(phone):
    magnitude = figure(phone, "Magnitude in dB")
    phone.touchscreen.tap(*spot(magnitude, 0.5))
    assert readout(magnitude)[""][1] == "M1 5 GHz"
    screen = phone.context.new_cdp_session(phone)
    for kind, reach in [("Start", 0.1), ("Move", 0.2), ("Move", 0.4), ("End", 0)]:
        fingers = [spot(magnitude, 0.5 + side * reach) for side in (-1, 1) if reach]
        points = [{"x": x, "y": y} for x, y in fingers]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    low, high = zoom_of(magnitude)
    assert low < 5 < high and high - low == pytest.approx(2.5, rel=0.1)
    assert len(readout(magnitude)[""]) == 2

    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    # Plots are drawn at the screen's size, so their type does not shrink.
    scales = "all => all.map(one => one.width / one.clientWidth)"
    assert set(phone.locator("[open] .plot canvas").evaluate_all(scales)) == {2}
    assert phone.locator(".picture text").last.bounding_box()["height"] >= 14
