//! The HTML report.

use super::*;
use std::f64::consts::TAU;

const MARKUP: &str = "</script><img src=x onerror=alert(1)><!--";

fn data(page: &str) -> Value {
    let (_, rest) = page.split_once("type=\"application/json\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// The dipoles with [`MARKUP`] for names, and a measurement.
fn with_markup() -> Folder {
    let named = fields::DIPOLES.replace("\"top\"", &format!("{MARKUP:?}")).replacen(
        "kind",
        &format!("name = \"{MARKUP}\", kind"),
        1,
    );
    let folder = Folder::with(named);
    folder.write(
        "lab.s2p",
        b"! 20 \xb0C\n# MHz S DB R 50\n800 -3 0 -9 0 -9 0 -3 0\n1000 -6 90 -9 0 -9 0 -6 0\n",
    );
    folder.expect(0, "solve line.toml --report r.html --measured lab.s2p");
    folder
}

#[test]
fn the_report_holds_the_results_and_keeps_names_as_text() {
    let folder = with_markup();
    let page = folder.read("r.html");
    assert!(!page.contains("<img") && !page.contains("<!--"));
    assert_eq!(page.matches("</script>").count(), 2);
    let data = data(&page);
    assert_eq!(data["summary"]["ports"][0]["name"], MARKUP);
    for (row, written) in folder.rows("line.s2p").iter().enumerate() {
        let s21 = &data["solved"]["entries"][1]["values"][row];
        assert!((number(&s21[0]) - written[3]).hypot(number(&s21[1]) - written[4]) < 1e-5);
    }
    let measured = &data["measured"]["curves"]["entries"][0]["values"][1];
    assert!(number(&measured[0]).hypot(number(&measured[1]) - 0.501187) < 1e-6);
    assert_eq!(
        data["views"][0]["currents"][0].as_array().unwrap().len(),
        data["metals"][0]["cells"].as_array().unwrap().len()
    );
}

/// A measured tee of two 10 + 100j ohm arms and a 30 ohm leg, seen from unequal references.
#[test]
fn inductance_and_q_are_those_of_the_circuit() {
    let folder = Folder::with(edited(&[("at = [0, 0]", "at = [0, 0]\nimpedance = 20")]));
    folder.write("tee.s2p", "# GHz Z RI R 1\n2 40 100 30 0 30 0 40 100\n");
    folder.expect(0, "solve line.toml --report r.html --measured tee.s2p");
    let found = &data(&folder.read("r.html"))["measured"]["curves"]["inductors"];
    let arm = num_complex::Complex64::new(10.0, 100.0);
    for (index, ohms) in [arm + 30.0 * arm / (30.0 + arm), 2.0 * arm].into_iter().enumerate() {
        assert!((number(&found[index]["henries"][0]) * TAU * 2e9 / ohms.im - 1.0).abs() < 1e-5);
        assert!((number(&found[index]["q"][0]) * ohms.re / ohms.im - 1.0).abs() < 1e-5);
    }
}

#[test]
fn a_measurement_is_checked_first_and_never_replaced() {
    let folder = Folder::with(LINE);
    let good = "# GHz S RI R 50\n2 0 0 1 0 1 0 0 0\n";
    for (name, text, flags, code, thing) in [
        ("m.s1p", "#\n2 0 0\n", "", "unreadable-file", "1 port"),
        ("m.s2p", "#\n2 0,5 0\n", "", "unreadable-file", "line 2: \"0,5\""),
        ("m.s2p", &good.replace("GHz", "Hz"), "", "unreadable-file", "2 Hz"),
        ("m.s2p", good, "-o m.s2p", "invalid-output", "the measurement"),
    ] {
        folder.write(name, text);
        let line = format!("solve line.toml --report r.html --measured {name} {flags}");
        folder.refuses(&line, code, thing);
    }
    let line = "solve line.toml --report r.html --measured none.s2p";
    folder.refuses(line, "unreadable-file", "none.s2p");
    assert_eq!(folder.names(), ["line.toml", "m.s1p", "m.s2p"]);
    assert_eq!(folder.read("m.s2p"), good);
}
