-- The WordPress and WooCommerce tables that shopsync reads and writes, for SQLite.
CREATE TABLE wp_options (option_id INTEGER PRIMARY KEY, option_name TEXT UNIQUE, option_value TEXT, autoload TEXT DEFAULT 'on');
CREATE TABLE wp_posts (
    ID INTEGER PRIMARY KEY AUTOINCREMENT, post_author INTEGER DEFAULT 1,
    post_date TEXT DEFAULT CURRENT_TIMESTAMP, post_date_gmt TEXT DEFAULT CURRENT_TIMESTAMP,
    post_content TEXT DEFAULT '', post_title TEXT DEFAULT '', post_excerpt TEXT DEFAULT '',
    post_status TEXT DEFAULT 'publish', comment_status TEXT DEFAULT 'open', ping_status TEXT DEFAULT 'closed',
    post_password TEXT DEFAULT '', post_name TEXT DEFAULT '', to_ping TEXT DEFAULT '', pinged TEXT DEFAULT '',
    post_modified TEXT DEFAULT CURRENT_TIMESTAMP, post_modified_gmt TEXT DEFAULT CURRENT_TIMESTAMP,
    post_content_filtered TEXT DEFAULT '', post_parent INTEGER DEFAULT 0, guid TEXT DEFAULT '',
    menu_order INTEGER DEFAULT 0, post_type TEXT DEFAULT 'post', post_mime_type TEXT DEFAULT '',
    comment_count INTEGER DEFAULT 0
);
CREATE INDEX posts_by_parent ON wp_posts (post_parent);
CREATE TABLE wp_postmeta (meta_id INTEGER PRIMARY KEY AUTOINCREMENT, post_id INTEGER, meta_key TEXT, meta_value TEXT);
CREATE INDEX postmeta_by_post ON wp_postmeta (post_id);
CREATE TABLE wp_terms (term_id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE, slug TEXT, term_group INTEGER DEFAULT 0);
CREATE TABLE wp_termmeta (meta_id INTEGER PRIMARY KEY, term_id INTEGER, meta_key TEXT, meta_value TEXT);
CREATE TABLE wp_term_taxonomy (
    term_taxonomy_id INTEGER PRIMARY KEY, term_id INTEGER, taxonomy TEXT, description TEXT DEFAULT '',
    parent INTEGER DEFAULT 0, count INTEGER DEFAULT 0
);
CREATE TABLE wp_term_relationships (
    object_id INTEGER, term_taxonomy_id INTEGER, term_order INTEGER DEFAULT 0, PRIMARY KEY (object_id, term_taxonomy_id)
);
CREATE TABLE wp_woocommerce_attribute_taxonomies (
    attribute_id INTEGER PRIMARY KEY, attribute_name TEXT, attribute_label TEXT, attribute_type TEXT DEFAULT 'select',
    attribute_orderby TEXT DEFAULT 'menu_order', attribute_public INTEGER DEFAULT 0
);
CREATE TABLE wp_wc_product_meta_lookup (
    product_id INTEGER PRIMARY KEY, sku TEXT COLLATE NOCASE, global_unique_id TEXT, "virtual" INTEGER,
    downloadable INTEGER, min_price REAL, max_price REAL, onsale INTEGER, stock_quantity REAL, stock_status TEXT,
    rating_count INTEGER, average_rating REAL, total_sales INTEGER, tax_status TEXT, tax_class TEXT
);
CREATE TABLE wp_wc_product_attributes_lookup (
    product_id INTEGER, product_or_parent_id INTEGER, taxonomy TEXT, term_id INTEGER, is_variation_attribute INTEGER,
    in_stock INTEGER, PRIMARY KEY (product_or_parent_id, term_id, product_id, taxonomy)
);
CREATE TABLE wp_wc_category_lookup (category_tree_id INTEGER, category_id INTEGER, PRIMARY KEY (category_tree_id, category_id));
CREATE TABLE wp_wc_tax_rate_classes (tax_rate_class_id INTEGER PRIMARY KEY, name TEXT, slug TEXT);
CREATE TABLE wp_actionscheduler_groups (group_id INTEGER PRIMARY KEY, slug TEXT);
CREATE TABLE wp_actionscheduler_actions (
    action_id INTEGER PRIMARY KEY, hook TEXT, status TEXT, scheduled_date_gmt TEXT, scheduled_date_local TEXT, args TEXT,
    schedule TEXT, group_id INTEGER
);
CREATE INDEX taxonomy_by_term ON wp_term_taxonomy (term_id);
CREATE INDEX links_by_term ON wp_term_relationships (term_taxonomy_id);
CREATE INDEX lookup_by_sku ON wp_wc_product_meta_lookup (sku);
CREATE INDEX terms_by_slug ON wp_terms (slug);
CREATE INDEX terms_by_name ON wp_terms (name);
