<?php
// Stands in for the hooks and functions of page cache plugins, and prints each call as a line.
function heard( $name, $arguments ) {
	echo $name, json_encode( $arguments, JSON_UNESCAPED_SLASHES ), "\n";
}
foreach ( array( 'breeze_clear_all_cache', 'rt_nginx_helper_purge_all', 'litespeed_purge', 'wpfc_clear_all_cache', 'wpfc_clear_post_cache_by_id' ) as $hook ) {
	add_action( $hook, fn( ...$arguments ) => heard( $hook, $arguments ), 10, 2 );
}
function sg_cachepress_purge_cache( ...$arguments ) { heard( __FUNCTION__, $arguments ); }
function rocket_clean_domain( ...$arguments ) { heard( __FUNCTION__, $arguments ); }
function w3tc_flush_post( ...$arguments ) { heard( __FUNCTION__, $arguments ); }
function w3tc_flush_posts( ...$arguments ) { heard( __FUNCTION__, $arguments ); }
function wp_cache_clear_cache( ...$arguments ) { heard( __FUNCTION__, $arguments ); }
class Cache_Enabler {
	static function clear_post_cache( ...$arguments ) { heard( __METHOD__, $arguments ); }
	static function clear_site_cache( ...$arguments ) { heard( __METHOD__, $arguments ); }
}
class comet_cache {
	static function clear( ...$arguments ) { heard( __METHOD__, $arguments ); }
}
class VarnishPurger {
	static function purge_url( ...$arguments ) { heard( __METHOD__, $arguments ); }
}
