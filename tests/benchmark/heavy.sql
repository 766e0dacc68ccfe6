-- Weighs a grown shop down as years of plugins and trade do. Each grown product gets 150 meta rows in all, 8 KB of
-- text, three revisions, and three orders of ten meta rows that lie between the products' IDs.
SET SESSION sql_mode = '', group_concat_max_len = 1000000;
CREATE TEMPORARY TABLE grown (id BIGINT PRIMARY KEY, has INT)
  SELECT post_id AS id, COUNT(*) AS has FROM wp_postmeta WHERE post_id > 1000 GROUP BY 1;

INSERT INTO wp_postmeta (post_id, meta_key, meta_value)
  SELECT STRAIGHT_JOIN id, CONCAT(ELT(1 + seq % 3, '_seo_', 'spec_', '_spec_'), seq), LEFT(SHA1(id * seq), 1 + seq % 40)
  FROM grown JOIN seq_1_to_150 ON seq > has;

SET @words = (SELECT GROUP_CONCAT(LEFT(CONV(CRC32(seq), 10, 36), 2 + seq % 6) SEPARATOR ' ') FROM seq_1_to_9000);
UPDATE wp_posts SET post_content = CONCAT('<p>', SUBSTR(@words, 1 + ID * 7919 % 30000, 8000), '</p>') WHERE ID > 1000;

INSERT INTO wp_posts (ID, post_type, post_status, post_parent, post_title, post_name, post_content)
  SELECT STRAIGHT_JOIN id + 100 + 100 * seq, IF(seq <= 3, 'revision', 'shop_order'),
    IF(seq <= 3, 'inherit', 'wc-completed'), IF(seq <= 3, id, 0), CONCAT('Number ', id), CONCAT(id, '-', seq),
    IF(seq <= 3, LEFT(@words, 1000), '')
  FROM grown JOIN seq_1_to_6;

INSERT INTO wp_postmeta (post_id, meta_key, meta_value)
  SELECT STRAIGHT_JOIN ID, CONCAT('_billing_', seq), MD5(ID * seq)
  FROM wp_posts JOIN seq_1_to_10 WHERE post_type = 'shop_order';

ANALYZE TABLE wp_posts, wp_postmeta;
