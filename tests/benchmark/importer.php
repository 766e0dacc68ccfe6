<?php
// Prints how many rows a second WooCommerce's own CSV importer updates: as the admin screen drives it, by a request for
// each 30 rows, and then in this one process. Its argument is the site's folder.
require $argv[1] . '/wp-load.php';
require_once WC_ABSPATH . 'includes/import/class-wc-product-csv-importer.php';
const ROWS = 1000;

function price_list() {
	global $wpdb;
	$ids = $wpdb->get_col( "SELECT product_id FROM $wpdb->wc_product_meta_lookup WHERE stock_quantity > 0 AND onsale = 0" );
	shuffle( $ids );
	$rows = array_map( fn( $id ) => sprintf( '%d,%.2f,%d', $id, rand( 1000, 9999 ) / 100, rand( 1, 80 ) ), array_slice( $ids, 0, ROWS ) );
	$file = wp_upload_dir()['basedir'] . '/' . uniqid() . '.csv';
	file_put_contents( $file, "id,regular_price,stock_quantity\n" . implode( "\n", $rows ) );
	register_shutdown_function( 'unlink', $file );
	return $file;
}

wp_set_current_user( 1 );
$token   = WP_Session_Tokens::get_instance( 1 )->create( $until = time() + HOUR_IN_SECONDS );
$cookies = array_map(
	fn( $scheme ) => wp_generate_auth_cookie( 1, $until, $scheme, $token ),
	array( AUTH_COOKIE => 'auth', SECURE_AUTH_COOKIE => 'secure_auth', LOGGED_IN_COOKIE => 'logged_in' )
);
$_COOKIE = $cookies;
$body    = array(
	'action'          => 'woocommerce_do_ajax_product_import',
	'security'        => wp_create_nonce( 'wc-product-import' ),
	'file'            => price_list(),
	'update_existing' => 1,
	'position'        => 0,
);
// Short of the last request, whose clearing up takes as long for any file.
for ( $updated = 0, $started = microtime( true ); $updated < ROWS - 100; $updated += $answer['updated'] ) {
	$response = wp_remote_post( admin_url( 'admin-ajax.php' ), compact( 'body', 'cookies' ) + array( 'timeout' => 60 ) );
	$answer   = json_decode( wp_remote_retrieve_body( $response ), true )['data'];
	if ( empty( $answer['updated'] ) ) {
		throw new Exception( print_r( $response, true ) );
	}
	$body['position'] = $answer['position'];
}
echo $updated / ( microtime( true ) - $started ), ' ';
WP_Session_Tokens::get_instance( 1 )->destroy( $token );

$file    = price_list();
$started = microtime( true );
$result  = ( new WC_Product_CSV_Importer( $file, array( 'parse' => true, 'update_existing' => true, 'prevent_timeouts' => false ) ) )->import();
echo count( $result['updated'] ) / ( microtime( true ) - $started );
