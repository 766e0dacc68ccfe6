<?php
/** A profile's page or an archive, between a classic theme's header and footer. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

get_header();
// Many themes' skip links lead to #primary.
if ( is_singular() ) {
	echo '<div id="primary" class="shopsync-page shopsync-page--profile">', published_profile_html( get_queried_object_id(), 1 ), '</div>';
} else {
	printf(
		'<div id="primary" class="shopsync-page"><h1>%s</h1>%s%s</div>',
		is_tax() ? term_name_html( get_queried_object() ) : text_to_html( label( 'plural' ) ),
		wp_kses_post( term_description() ),
		directory_shortcode( array() )
	);
}
get_footer();
