//! `extract` and `pdf read`.

use serde_json::json;

use crate::server::{Reply, Server};
use crate::user::User;

/// A PDF with one line of text on each page.
pub(crate) fn pdf(pages: &[&str]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|n| format!("{} 0 R ", 4 + 2 * n)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{kids}]>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
    ];
    for text in pages {
        let (stream, next) = (format!("BT /F 12 Tf 72 700 Td ({text}) Tj ET"), objects.len() + 2);
        objects.push(format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents {next} 0 R>>"));
        objects.push(format!("<</Length {}>>\nstream\n{stream}\nendstream", stream.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF").into()
}

#[test]
fn a_page_becomes_markdown_with_tables_and_absolute_links() {
    let page = b"<meta charset=shift_jis><title>\x95\x80</title><nav><a href=/>Home</a></nav><main><h1>\x95\x80</h1>\
                 <p>See <a href=../care>care</a>.<table><tr><th>Tool<th>kg<tr><td>a|b<td>2</table></main>";
    let server = Server::start(|request| match request.path() {
        "/" => Reply::new(301, "").header("Location", "/docs/axe/"),
        _ => Reply::new(200, *page).header("Content-Type", "text/html"),
    });
    let url = &server.url;
    let document = User::new().call(&format!("extract {url}")).data();
    assert_eq!(
        document["content"],
        format!(
            "# 斧\n\nSee [care]({url}/docs/care).\n\n| Tool | kg |\n| --- | --- |\n| a\\|b | 2 |"
        )
    );
    assert_eq!(
        (&document["title"], &document["url"]),
        (&json!("斧"), &json!(format!("{url}/docs/axe/")))
    );
    let cut = User::new().call(&format!("extract {url} --max-chars 3")).data();
    assert_eq!((&cut["content"], &cut["truncated"]), (&json!("# 斧"), &json!(true)));
}

#[test]
fn files_of_each_kind_are_read() {
    let user = User::new();
    let feed = "<rss version='2.0'><channel><title>Yard</title><item><title>Oak</title><link>https://a.example/1</link></item></channel></rss>";
    for (name, bytes, words) in [
        ("a.json", b"{\"id\": 9007199254740993}".to_vec(), "9007199254740993"),
        ("a.xml", feed.into(), "[Oak](https://a.example/1)"),
        ("a.txt", b"un caf\xe9 tr\xe8s serr\xe9".to_vec(), "un café très serré"),
        ("no-extension", pdf(&["Ash"]), "Ash"),
    ] {
        user.write(name, bytes);
        let content = user.run(&format!("extract {name}"));
        assert!(content.text().contains(words), "{content:?}");
    }
    user.write("a.png", b"\x89PNG\r\n\x1a\n\0\0");
    user.call("extract a.png").fails("unsupported_representation", 1, "");
    user.call("extract absent.html").fails("not_found", 66, "absent.html");
    user.call("extract .").fails("invalid_input", 2, "not a regular file");
    user.call("extract ftp://a.example/x").fails("invalid_input", 2, "only http and https");
}

#[test]
fn a_pdf_is_read_by_page_with_no_other_program() {
    let user = User::new().env("PATH", "");
    let whole = pdf(&["One", "Two", "Three"]);
    user.write("a.pdf", &whole);
    assert_eq!(user.call("pdf read a.pdf").data(), json!(["One\n\u{c}Two\n\u{c}Three\n\u{c}"]));
    let part = user.call("pdf read a.pdf --first_page 2 --last-page 2").json();
    assert_eq!(part["data"], json!(["Two\n\u{c}"]));
    assert_eq!(part["meta"]["pagination"], json!({ "has_more": true, "next_cursor": "3" }));
    user.call("pdf read a.pdf --first-page 4").fails("invalid_input", 2, "page count is 3");
    user.write("cut.pdf", &whole[..60]);
    user.call("pdf read cut.pdf").fails("invalid_content", 1, "");
}
