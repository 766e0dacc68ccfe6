<?php
// How a plugin finds changes: load each product's rows in batches and hash them. Prints products a second.
require $argv[1] . '/wp-load.php';

$ids     = $wpdb->get_col( "SELECT ID FROM {$wpdb->posts} WHERE post_type = 'product' ORDER BY ID LIMIT 20000" );
$started = microtime( true );
foreach ( array_chunk( $ids, 500 ) as $batch ) {
	_prime_post_caches( $batch );
	foreach ( $batch as $id ) {
		md5( wp_json_encode( wc_get_product( $id )->get_data() ) );
	}
	wp_cache_flush_runtime();
}
echo count( $ids ) / ( microtime( true ) - $started );
