<?php
/** Settings > Directory: the site's role and, on the shop, the definition. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

final class SettingsPage {
	private const SLUG = 'shopsync-directory';
	/** A definition that was refused, which is shown again as it was typed. */
	private $refused = null;
	private $error   = '';

	public function listen(): void {
		add_action( 'admin_menu', array( $this, 'add_to_menu' ) );
		add_action( 'admin_notices', array( $this, 'show_notices' ) );
	}

	private static function address(): string {
		return admin_url( 'options-general.php?page=' . self::SLUG );
	}

	public function add_to_menu(): void {
		$title = __( 'Directory', 'shopsync-directory' );
		$page  = add_options_page( $title, $title, 'manage_options', self::SLUG, array( $this, 'show' ) );
		add_action( "load-$page", array( $this, 'save' ) );
	}

	public function show_notices(): void {
		if ( ! current_user_can( 'manage_options' ) ) {
			return;
		}
		if ( ! role() ) {
			$this->notice( 'warning', __( 'The directory does nothing until this site has the role "shop" or "showcase".', 'shopsync-directory' ) );
		} elseif ( Definition::$error ) {
			$this->notice( 'error', __( 'The directory\'s definition has an error, so the last good one is in use.', 'shopsync-directory' ) . ' ' . Definition::$error );
		}
	}

	private function notice( string $kind, string $text ): void {
		$link = sprintf( '<a href="%s">%s</a>', esc_url( self::address() ), esc_html__( 'Directory settings', 'shopsync-directory' ) );
		printf( '<div class="notice notice-%s"><p>%s %s</p></div>', esc_attr( $kind ), esc_html( $text ), $link );
	}

	public function save(): void {
		if ( 'POST' !== $_SERVER['REQUEST_METHOD'] || ! current_user_can( 'manage_options' ) ) {
			return;
		}
		check_admin_referer( self::SLUG );
		$typed = is_string( $_POST['definition'] ?? null ) ? trim( wp_unslash( $_POST['definition'] ) ) : null;
		if ( null !== $typed && 'shop' === role() ) {
			try {
				check_definition( parse_definition( $typed ?: default_definition_text() ) );
			} catch ( BadDefinition $bad ) {
				$this->refused = $typed;
				$this->error   = $bad->getMessage();
				return;
			}
			update_option( DEFINITION_OPTION, $typed, true );
		}
		if ( in_array( $_POST['role'] ?? '', ROLES, true ) ) {
			update_option( ROLE_OPTION, $_POST['role'], true );
		}
		wp_safe_redirect( add_query_arg( 'updated', 'true', self::address() ) );
		exit;
	}

	public function show(): void {
		printf( '<div class="wrap"><h1>%s</h1>', esc_html( get_admin_page_title() ) );
		if ( $this->error ) {
			printf( '<div class="notice notice-error"><p>%s %s</p></div>', esc_html__( 'Nothing was saved, because the definition has an error.', 'shopsync-directory' ), esc_html( $this->error ) );
		}
		printf( '<form method="post" action="%s">', esc_url( self::address() ) );
		wp_nonce_field( self::SLUG );
		$this->show_roles();
		if ( 'shop' === role() ) {
			$this->show_definition();
		}
		do_action( 'shopsync_directory_settings' );
		submit_button();
		echo '</form></div>';
	}

	private function show_roles(): void {
		$is_fixed = defined( 'SHOPSYNC_DIRECTORY_ROLE' );
		$roles    = array(
			'shop'     => __( 'Shop: members buy and edit their profiles here.', 'shopsync-directory' ),
			'showcase' => __( 'Showcase: visitors find the profiles that shopsync copies here.', 'shopsync-directory' ),
		);
		printf( '<fieldset %s><legend><h2>%s</h2></legend>', disabled( $is_fixed, true, false ), esc_html__( 'This site\'s role', 'shopsync-directory' ) );
		foreach ( $roles as $role => $text ) {
			printf( '<p><label><input type="radio" name="role" value="%s" %s> %s</label></p>', esc_attr( $role ), checked( role(), $role, false ), esc_html( $text ) );
		}
		if ( $is_fixed ) {
			printf( '<p class="description">%s</p>', esc_html__( 'SHOPSYNC_DIRECTORY_ROLE in wp-config.php sets the role.', 'shopsync-directory' ) );
		}
		echo '</fieldset>';
	}

	private function show_definition(): void {
		printf(
			'<h2><label for="definition">%s</label></h2><p>%s</p><textarea id="definition" name="definition" class="large-text code" rows="30" spellcheck="false">%s</textarea>',
			esc_html__( 'Definition', 'shopsync-directory' ),
			esc_html__( 'The labels, taxonomies and fields of a profile, which the showcase follows. Every field is public unless it has "admin_only": true. Taking a field or taxonomy out hides it and keeps its values. An empty box restores the default.', 'shopsync-directory' ),
			esc_textarea( $this->refused ?? definition_text() )
		);
	}
}

( new SettingsPage() )->listen();
