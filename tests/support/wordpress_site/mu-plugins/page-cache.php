<?php
// Stands in for a page cache: it keeps a post's page until WordPress's hook says that the post has changed.
add_action( 'clean_post_cache', fn( $id, $post ) => @unlink( WP_CONTENT_DIR . "/cached-$post->post_name" ), 10, 2 );
if ( isset( $_GET['practitioner'] ) ) {
	$file = WP_CONTENT_DIR . '/cached-' . basename( $_GET['practitioner'] );
	if ( file_exists( $file ) ) {
		exit( file_get_contents( $file ) );
	}
	ob_start( fn( $page ) => is_404() || file_put_contents( $file, $page ) ? $page : '' );
}
