<?php
// Loads Debian's WordPress with the constants in the environment: as the router of `php -S`, or to run standard input.
foreach ( json_decode( getenv( 'CONSTANTS' ), true ) as $name => $value ) {
	define( $name, $value );
}
if ( 0 === strpos( $_SERVER['REQUEST_URI'] ?? '', '/wp-content/uploads/' ) ) {
	return false;
}
$_SERVER     += array( 'HTTP_HOST' => parse_url( WP_HOME, PHP_URL_HOST ) );
$table_prefix = 'wp_';
require ABSPATH . 'wp-settings.php';
if ( 'cli' === PHP_SAPI ) {
	eval( file_get_contents( 'php://stdin' ) );
} else {
	define( 'WP_USE_THEMES', true );
	wp();
	require ABSPATH . WPINC . '/template-loader.php';
}
