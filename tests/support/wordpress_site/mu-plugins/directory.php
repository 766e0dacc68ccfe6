<?php
// What a directory's own plugins would add.
add_action(
	'init',
	function () {
		register_post_type( 'practitioner', array( 'public' => true ) );
		register_taxonomy( 'specialty', 'practitioner', array( 'hierarchical' => true ) );
		register_post_status( 'membership_expired' );
	}
);
