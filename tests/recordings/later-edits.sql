-- Edits 15 to 22 of edits.json. Counts move by differences, so that those of the earlier edits still show.
UPDATE wp_posts SET post_status = 'trash' WHERE ID = 25;
INSERT INTO wp_postmeta (post_id, meta_key, meta_value)
  SELECT 25, '_wp_desired_post_slug', post_name FROM wp_posts WHERE ID = 25;
INSERT INTO wp_postmeta (post_id, meta_key, meta_value)
  VALUES (25, '_wp_trash_meta_status', 'publish'), (25, '_wp_trash_meta_time', '1798795667');
UPDATE wp_posts SET post_name = CONCAT(post_name, '__trashed') WHERE ID = 25;

DELETE FROM wp_posts WHERE ID IN (26, 128);
DELETE FROM wp_postmeta WHERE post_id IN (26, 128) OR (post_id = 126 AND meta_key = '_price' AND meta_value = '53');
DELETE FROM wp_term_relationships WHERE object_id IN (26, 128);
DELETE FROM wp_wc_product_meta_lookup WHERE product_id IN (26, 128);
DELETE FROM wp_wc_product_attributes_lookup WHERE product_id IN (26, 128);

UPDATE wp_posts SET post_status = 'publish', post_name = 'not-public-trash' WHERE ID = 105;
DELETE FROM wp_postmeta WHERE post_id = 105 AND meta_key LIKE '\_wp\_%';
INSERT INTO wp_postmeta (post_id, meta_key, meta_value) VALUES (105, '_wp_old_slug', 'not-public-trash__trashed');

UPDATE wp_postmeta SET meta_value = meta_value - 1 WHERE post_id = 27 AND meta_key = '_stock';
UPDATE wp_wc_product_meta_lookup SET stock_quantity = stock_quantity - 1 WHERE product_id = 27;
UPDATE wp_terms SET name = 'Camping' WHERE term_id = 20;
UPDATE wp_postmeta SET meta_value = '99' WHERE post_id = 28 AND meta_key = '_stock';
UPDATE wp_posts SET post_status = 'membership_expired' WHERE ID = 168;

UPDATE wp_term_taxonomy SET count = count
  + (term_id IN (2, 17, 22, 26))
  - (term_id IN (2, 20, 25, 27))
  - (term_id IN (2, 18, 22, 27))
  - (term_id IN (37, 39, 42, 45, 50, 52, 56, 57));
UPDATE wp_termmeta SET meta_value = meta_value
  + (term_id IN (16, 17, 22, 26))
  - (term_id IN (20, 25, 27))
  - (term_id IN (16, 17, 18, 22, 27))
  WHERE meta_key LIKE 'product\_count\_%';
