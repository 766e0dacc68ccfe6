<?php
/**
 * Plugin Name: shopsync directory
 * Description: A directory of members. On the shop, members buy and edit their profiles. On the showcase, visitors find them.
 * Version: 0.1.0
 * Requires at least: 6.1
 * Requires PHP: 7.4
 * Text Domain: shopsync-directory
 *
 * Choose the site's role under Settings > Directory, or in wp-config.php:
 *   SHOPSYNC_DIRECTORY_ROLE  'shop' or 'showcase'
 */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const PLUGIN_FILE     = __FILE__;
const VERSION         = '0.1.0';
const PROFILE_TYPE    = 'practitioner';
const DEFINITION_TYPE = 'shopsync_directory';
const EXPIRED         = 'membership_expired';

require __DIR__ . '/core/role.php';
require __DIR__ . '/core/restart.php';
require __DIR__ . '/core/definition.php';
require __DIR__ . '/core/definition-check.php';
require __DIR__ . '/core/registration.php';
require __DIR__ . '/core/profile.php';
require __DIR__ . '/core/text.php';
require __DIR__ . '/core/sql.php';
require __DIR__ . '/core/log.php';
require __DIR__ . '/core/settings-page.php';
require __DIR__ . '/profile/view.php';

add_action( 'init', fn() => load_plugin_textdomain( 'shopsync-directory' ), 0 );
add_action( 'before_woocommerce_init', fn() => \Automattic\WooCommerce\Utilities\FeaturesUtil::declare_compatibility( 'custom_order_tables', PLUGIN_FILE ) );

if ( role() ) {
	require __DIR__ . '/' . role() . '/load.php';
}
