<?php
/**
 * Asks for every membership to be checked again after an activation or a change of role.
 * It is not in shop/, since that code is not loaded yet at those moments.
 */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** When to look for due profiles next. It is autoloaded, so until then a request pays no query. shopsync reads it. */
const NEXT_LOOK_OPTION = 'shopsync_directory_next_look';
/** The ID of the last member whom catch_up() has done. It is missing once all are. */
const CATCH_UP_OPTION = 'shopsync_directory_catch_up';

function request_catch_up(): void {
	update_option( CATCH_UP_OPTION, '0', false );
	update_option( NEXT_LOOK_OPTION, time(), true );
}

register_activation_hook( PLUGIN_FILE, __NAMESPACE__ . '\request_catch_up' );
add_action( 'update_option_' . ROLE_OPTION, __NAMESPACE__ . '\request_catch_up' );
