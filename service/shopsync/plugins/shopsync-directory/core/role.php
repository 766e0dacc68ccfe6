<?php
/** Which of the directory's two sites this is. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const ROLES       = array( 'shop', 'showcase' );
const ROLE_OPTION = 'shopsync_directory_role';

/** 'shop', 'showcase', or '' until one is chosen. It is never guessed, since a showcase may run WooCommerce too. */
function role(): string {
	$role = defined( 'SHOPSYNC_DIRECTORY_ROLE' ) ? SHOPSYNC_DIRECTORY_ROLE : get_option( ROLE_OPTION );
	return in_array( $role, ROLES, true ) ? $role : '';
}
