<?php
/** The Directory tab of a product, and the length of each variation. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

final class ProductScreen {
	public function listen(): void {
		add_filter( 'woocommerce_product_data_tabs', array( $this, 'add_tab' ) );
		add_action( 'woocommerce_product_data_panels', array( $this, 'show_panel' ) );
		add_action( 'woocommerce_product_after_variable_attributes', array( $this, 'show_for_variation' ), 10, 3 );
		// WooCommerce has checked the nonce and the user's rights by then.
		add_action( 'woocommerce_process_product_meta', array( $this, 'save_product' ), 20 );
		add_action( 'woocommerce_save_product_variation', array( $this, 'save_length' ) );
	}

	public function add_tab( array $tabs ): array {
		return $tabs + array( 'directory' => array( 'label' => __( 'Directory', 'shopsync-directory' ), 'target' => 'directory_product_data', 'class' => array( 'hide_if_grouped', 'hide_if_external' ), 'priority' => 65 ) );
	}

	public function show_panel(): void {
		$id = get_the_ID();
		echo '<div id="directory_product_data" class="panel woocommerce_options_panel hidden">';
		woocommerce_wp_checkbox(
			array(
				'id'          => MEMBERSHIP_META,
				'label'       => __( 'Membership', 'shopsync-directory' ),
				'description' => __( 'Whoever pays for this product gets a profile in the directory.', 'shopsync-directory' ),
			)
		);
		$this->show_length( $id, get_post_meta( $id, LENGTH_META, true ) ?: DEFAULT_LENGTH, array(), '' );
		printf( '<p>%s</p></div>', esc_html__( 'A subscription, or a plan of WooCommerce Memberships, decides the length in place of this.', 'shopsync-directory' ) );
	}

	public function show_for_variation( $place, $data, \WP_Post $variation ): void {
		if ( is_membership_product( $variation->ID ) ) {
			$inherit = array( '' => __( 'Same as the product', 'shopsync-directory' ) );
			$this->show_length( $variation->ID, get_post_meta( $variation->ID, LENGTH_META, true ), $inherit, 'form-row form-row-full' );
		}
	}

	private function show_length( int $id, string $length, array $more_units, string $classes ): void {
		[ $count, $unit ] = array_pad( explode( ' ', $length ), -2, '1' );
		$units            = $more_units + array(
			'day'      => __( 'Days', 'shopsync-directory' ),
			'week'     => __( 'Weeks', 'shopsync-directory' ),
			'month'    => __( 'Months', 'shopsync-directory' ),
			'year'     => __( 'Years', 'shopsync-directory' ),
			'lifetime' => __( 'No end', 'shopsync-directory' ),
		);
		woocommerce_wp_text_input(
			array(
				'id'                => "directory_count_$id",
				'label'             => __( 'Membership length', 'shopsync-directory' ),
				'type'              => 'number',
				'value'             => $count,
				'custom_attributes' => array( 'min' => 1, 'max' => 9999 ),
				'wrapper_class'     => $classes,
			)
		);
		woocommerce_wp_select( array( 'id' => "directory_unit_$id", 'label' => __( 'Unit of the length', 'shopsync-directory' ), 'value' => $unit, 'options' => $units, 'wrapper_class' => $classes ) );
	}

	public function save_product( $id ): void {
		if ( ! isset( $_POST[ "directory_unit_$id" ] ) ) {
			return;
		}
		if ( isset( $_POST[ MEMBERSHIP_META ] ) ) {
			update_post_meta( $id, MEMBERSHIP_META, 'yes' );
			$this->save_length( $id );
		} else {
			delete_post_meta( $id, MEMBERSHIP_META );
		}
	}

	public function save_length( $id ): void {
		if ( ! isset( $_POST[ "directory_unit_$id" ] ) ) {
			return;
		}
		$unit   = sanitize_text_field( $_POST[ "directory_unit_$id" ] );
		$length = 'lifetime' === $unit ? $unit : sanitize_text_field( $_POST[ "directory_count_$id" ] ?? '' ) . " $unit";
		if ( '' === $unit ) {
			delete_post_meta( $id, LENGTH_META );
		} elseif ( is_length( $length ) ) {
			update_post_meta( $id, LENGTH_META, $length );
		} else {
			\WC_Admin_Meta_Boxes::add_error( __( 'The membership length was not changed. It must be a whole number from 1 to 9999.', 'shopsync-directory' ) );
		}
	}
}

( new ProductScreen() )->listen();
