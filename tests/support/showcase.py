"""Debian's WordPress as a showcase, with profiles stored as a mirror stores them."""

import shutil
from pathlib import Path

from lxml import html

from tests.support.directory import DirectorySite, Person
from tests.support.site import PLUGIN_SECRET

_THEMES = Path(__file__).with_name("wordpress_site") / "themes"
# WordPress curls the quotes of a whole page.
_STRAIGHT_QUOTES = {0x2019: "'", 0x201C: '"', 0x201D: '"', 0x2033: '"'}
# A mirror's SQL passes through none of WordPress's filters.
_ADD = """
kses_remove_filters();
foreach ($profiles as $index => $profile) {
    $ids[] = $id = wp_insert_post(wp_slash([
        'post_type' => PROFILE_TYPE, 'post_status' => $profile['status'] ?? 'publish', 'post_title' => $profile['name'],
        'post_content' => $profile['text'] ?? '', 'post_name' => $profile['slug'] ?? '',
        'meta_input' => ($profile['meta'] ?? []) + ['_shopsync_practitioners_id' => 500 + $index],
    ]));
    add_post_meta($id, '_shopsync_post', "$id -", true);
    foreach ($profile['terms'] ?? [] as $taxonomy => $path) {
        $term = 0;
        foreach (explode(' > ', $path) as $name) {
            $term = term_exists($name, $taxonomy, $term) ?: wp_insert_term($name, $taxonomy, ['parent' => $term]);
            $term = (int) $term['term_id'];
        }
        wp_set_object_terms($id, $term, $taxonomy);
    }
}
return $ids;
"""


class Showcase(DirectorySite):
    def __init__(self, folder, mariadb):
        super().__init__(folder, mariadb, "showcase")
        shutil.copytree(_THEMES, folder / "wp-content/themes", dirs_exist_ok=True)
        self.constants["SHOPSYNC_SECRET"] = PLUGIN_SECRET
        self.use_theme("classic")
        self.visitor = Person(self.address)

    def use_theme(self, name):
        self.site.set_option("template", name)
        self.site.set_option("stylesheet", name)

    def add(self, *profiles):
        """Each has a `name`, and may have `text`, `slug`, `status`, `meta` and `terms`. Gives their IDs."""
        return self.run(_ADD, profiles=profiles)

    def visit(self, address, **parameters):
        return Page(self.visitor.get(self.visitor.base_url.join(address).copy_merge_params(parameters)))


class Page:
    def __init__(self, reply):
        self.status, self.address, self.source = reply.status_code, reply.url, reply.text
        self.tree = html.fromstring(reply.text)

    def texts(self, path):
        return [element.text_content().translate(_STRAIGHT_QUOTES) for element in self.tree.xpath(path)]

    @property
    def names(self):
        """Of the directory's cards."""
        return self.texts("//*[@class='shopsync-card__name']")

    @property
    def count(self):
        return self.texts("//*[@role='status']")[0]

    def link(self, text):
        # Unlike a browser, httpx would keep the page's query for an address whose own is empty.
        return self.address.copy_with(query=None).join(self.tree.xpath("//a[contains(., $text)]/@href", text=text)[0])
