<?php
// Prints how to reach the site's database, and its SKUs. Then for each line of input it makes an order, and prints the
// seconds that reserving and reducing its stock took. Its argument is the site's folder.
require $argv[1] . '/wp-load.php';
add_filter( 'pre_wp_mail', '__return_true' );

$skus = $wpdb->get_results( "SELECT product_id, sku FROM $wpdb->wc_product_meta_lookup WHERE sku LIKE 'SKU-%'", OBJECT_K );
$ids  = $wpdb->get_col( "SELECT product_id FROM $wpdb->wc_product_meta_lookup WHERE stock_quantity > 5 AND sku LIKE 'SKU-%'" );
$site = array( 'user' => DB_USER, 'password' => DB_PASSWORD, 'host' => DB_HOST, 'name' => DB_NAME );
echo wp_json_encode( $site + array( 'prefix' => $wpdb->prefix, 'skus' => array_column( $skus, 'sku' ) ) ), "\n";

while ( fgets( STDIN ) ) {
	$order = wc_create_order();
	$order->add_product( wc_get_product( $ids[ array_rand( $ids ) ] ) );
	$order->save();
	$started = microtime( true );
	wc_reserve_stock_for_order( $order );
	wc_reduce_stock_levels( $order );
	$seconds = microtime( true ) - $started;
	wc_release_stock_for_order( $order );
	$order->delete( true );
	wp_cache_flush_runtime();
	echo $seconds, "\n";
}
