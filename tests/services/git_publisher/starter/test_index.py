"""The hub shows whatever metadata a site has, and trusts none of it."""

import json

from playwright.sync_api import expect


def open_hub(site, metadata):
    text = metadata if isinstance(metadata, str) else json.dumps(metadata)
    site.write("projectmetadata.json", text)
    page = site.open("index.html")
    page.locator(".hub-card, .hub-notice:visible").first.wait_for()
    return page


def titles(page):
    return page.locator(".hub-card h3").all_text_contents()


def links(page):
    return page.locator(".hub-card").evaluate_all("cards => cards.map(card => card.href)")


def test_an_empty_site_says_how_to_get_a_page(site):
    page = open_hub(site, {"collections": {}, "projects": {}})

    expect(page.locator("#empty")).to_contain_text("Ask Doc in Discord to make something")
    expect(page.locator("#empty")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_be_hidden()


def test_pages_are_shelved_by_collection_with_the_newest_first(site):
    page = open_hub(
        site,
        {
            "collections": {
                "arcade-games": {"title": "Games", "order": 2},
                "recipes": {"title": "Recipes", "order": 1},
                "meta": {"title": "Nothing here", "order": 0},
            },
            "projects": {
                "snake": {"title": "Snake", "collection": "arcade-games"},
                "2048": {"title": "2048", "collection": "arcade-games"},
                "stray": {"title": "Stray", "collection": "no-such-thing"},
                "tacos": {"title": "Tacos", "collection": "recipes"},
                "secret": {"title": "Secret", "collection": "meta", "hidden": True},
                "loose": {"title": "Loose"},
            },
        },
    )

    assert page.locator(".hub-shelf h2").all_text_contents() == ["Recipes", "Games", "Unsorted"]
    assert titles(page) == ["Tacos", "2048", "Snake", "Loose", "Stray"]


def test_search_and_chips_narrow_the_list(site):
    projects = {
        "cafe": {"title": "Café Noir", "collection": "stories-content"},
        "snake": {"title": "Snake", "description": "A noir reptile", "collection": "arcade-games"},
    }
    page = open_hub(site, {"projects": projects})
    search = page.get_by_role("searchbox")

    search.fill("CAFE")
    assert titles(page) == ["Café Noir"]
    search.fill("nöir")
    assert titles(page) == ["Snake", "Café Noir"]
    site.press("Arcade Games 1")
    assert titles(page) == ["Snake"]
    search.fill("zeppelin")
    expect(page.locator("#no-results")).to_be_visible()
    site.press("Show everything")
    assert len(titles(page)) == 2


def test_collections_are_searched_and_back_returns_to_the_search(site):
    projects = {
        "snake": {"title": "Snake", "collection": "arcade-games"},
        "noir-story": {"title": "Doc’s Café", "collection": "stories-content"},
        "tale": {"title": "Tale", "collection": "stories-content"},
    }
    page = open_hub(site, {"projects": projects})
    search = page.get_by_role("searchbox")
    for words, found in {
        "story": ["Tale", "Doc’s Café"],
        "cafe, doc's": ["Doc’s Café"],
        "game": ["Snake"],
        "snake game": ["Snake"],
        "GAMES snakes": ["Snake"],
    }.items():
        search.fill(words)
        assert titles(page) == found, words

    site.press("Arcade Games 1")
    page.locator(".hub-card").tap()
    page.wait_for_url("**/snake.html")
    page.go_back()
    expect(search).to_have_value("GAMES snakes")
    expect(page.locator("#chips [aria-pressed=true]")).to_have_text("Arcade Games 1")
    assert titles(page) == ["Snake"]


def test_the_flat_format_is_read_with_all_its_oddities(site):
    flat = {
        "old-game": {"title": 7, "stars": [1, 2]},
        "projects": {"title": "My Projects"},
        "just-words": 'Says "hi": twice',
        "__proto__": None,
    }
    page = open_hub(site, "\ufeff" + json.dumps(flat))

    assert titles(page) == ["Proto", "Just Words", "My Projects", "Old Game"]
    expect(page.get_by_text('Says "hi": twice')).to_be_visible()


def test_awkward_file_names_still_open(site):
    site.write("src/what now? #1.html", "<title>By slug</title>")
    site.write("old/100% fun.html", "<title>By path</title>")
    projects = {"fun": {"path": "old/100% fun.html"}, "what now? #1": {}}

    for index, title in enumerate(["By slug", "By path"]):
        page = open_hub(site, {"projects": projects})
        page.locator(".hub-card").nth(index).tap()
        expect(page).to_have_title(title)


def test_metadata_cannot_inject_markup_or_lead_off_the_site(site):
    markup = "<img src=x onerror=alert(1)>"
    paths = [
        "javascript:alert(1)",
        " JaVa\nScript:alert(1)",
        "data:text/html,hello",
        "http://localhost/elsewhere",
        "//localhost/elsewhere",
        "\\\\localhost\\elsewhere",
        "/elsewhere",
        "src/../../elsewhere",
    ]
    entry = {"title": markup, "description": markup, "icon": markup, "collection": "c"}
    projects = {f"p{n}": {**entry, "path": path, "thumbnail": path} for n, path in enumerate(paths)}
    collections = {"c": {"title": markup, "description": markup}}
    page = open_hub(site, {"collections": collections, "projects": projects})

    assert titles(page) == [markup] * len(paths)
    assert page.locator("img").count() == 0
    assert sorted(links(page)) == [f"{site.url}src/{slug}.html" for slug in projects]


def test_a_big_site_fits_a_small_phone_and_loads_only_nearby_thumbnails(site):
    projects = {f"plain-{n}": {"icon": "🌴", "title": "W" * 80} for n in range(20)}
    for n in range(140):
        projects[f"page-{n}"] = {"thumbnail": f"thumbs/{n}.svg"}
        site.write(f"thumbs/{n}.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>')
    site.write("page-theme.css", "")
    site.page.set_viewport_size({"width": 360, "height": 640})

    with site.page.expect_response("**/thumbs/139.svg"):
        page = open_hub(site, {"projects": projects})

    assert len(titles(page)) == 160
    assert page.locator("img").count() == 140
    assert "thumbs/0.svg" not in site.requests
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_broken_thumbnail_gives_way_to_the_icon(site):
    site.write("thumbs/a.jpg", "not a picture")
    page = open_hub(site, {"projects": {"a": {"icon": "🌴", "thumbnail": "thumbs/a.jpg"}}})

    expect(page.locator("img")).to_have_count(0)
    expect(page.locator(".hub-art")).to_have_text("🌴")


def test_unreadable_metadata_is_reported_and_can_be_retried(site):
    for unreadable in ['{"projects": {', "[]"]:
        page = open_hub(site, unreadable)
        expect(page.get_by_role("alert")).to_contain_text("projectmetadata.json")

    site.write("projectmetadata.json", '{"projects": {"snake": {}}}')
    site.press("Try again")

    expect(page.locator(".hub-card h3")).to_have_text("Snake")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_remix_credits_its_original_and_links_only_to_a_listed_one(site):
    def of(path):
        return {"title": "Mine", "remix_of": {"title": "<b>Old</b>", "path": path}}

    projects = {
        "snake": {"title": "Snake"},
        "secret": {"title": "Secret", "hidden": True},
        "a": of("src/snake.html"),
        "b": of("src/secret.html"),
        "c": of("javascript:alert(1)"),
        "d": {"title": "Odd", "remix_of": 7},
    }
    credits = open_hub(site, {"projects": projects}).locator(".hub-credit")

    assert credits.evaluate_all("all => all.map(one => [one.lastChild.textContent, one.href])") == [
        ["<b>Old</b>", None],
        ["<b>Old</b>", None],
        ["Snake", f"{site.url}src/snake.html"],
    ]
