<?php
/** The shop's role: memberships, and the editing of profiles. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

require __DIR__ . '/lock.php';
require __DIR__ . '/definition-post.php';
require __DIR__ . '/access.php';
require __DIR__ . '/members.php';
require __DIR__ . '/inert-text.php';
require __DIR__ . '/change-log.php';

require __DIR__ . '/membership/grants.php';
require __DIR__ . '/membership/status.php';
require __DIR__ . '/membership/catch-up.php';
require __DIR__ . '/membership/expiry.php';

require __DIR__ . '/form/values.php';
require __DIR__ . '/form/draft.php';
require __DIR__ . '/form/photo.php';
require __DIR__ . '/form/submission.php';
require __DIR__ . '/form/controls.php';
require __DIR__ . '/form/form.php';
require __DIR__ . '/form/page.php';

require __DIR__ . '/admin/screens.php';
require __DIR__ . '/admin/stale-editor.php';
require __DIR__ . '/admin/box.php';
require __DIR__ . '/admin/fields-box.php';
require __DIR__ . '/admin/membership-box.php';

( new MembershipBox() )->listen();

function load_woocommerce_support(): void {
	if ( function_exists( 'WC' ) ) {
		require __DIR__ . '/woocommerce/load.php';
	}
}

/** A theme may bring ACF with it. */
function load_field_editor(): void {
	if ( function_exists( 'acf_add_local_field_group' ) ) {
		require __DIR__ . '/admin/acf.php';
	} else {
		( new FieldsBox() )->listen();
	}
}

add_action( 'plugins_loaded', __NAMESPACE__ . '\load_woocommerce_support', 20 );
add_action( 'after_setup_theme', __NAMESPACE__ . '\load_field_editor' );
