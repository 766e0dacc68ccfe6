<?php
/** Members' photos: checked, encoded anew, and deleted once nothing uses them. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const PHOTO_TYPES      = array( 'image/jpeg' => 'jpg', 'image/png' => 'png', 'image/webp' => 'webp' );
const PHOTO_MEGAPIXELS = 25;
const PHOTO_SIDE       = 1600;
/** The profile's ID, on an attachment that its member uploaded. No other attachment is ever deleted. */
const PHOTO_OF_META = '_directory_photo_of';

final class BadPhoto extends \Exception {
}

function largest_photo(): int {
	return (int) min( 10 * MB_IN_BYTES, wp_max_upload_size() );
}

function too_large_message(): string {
	/* translators: %s: a size, such as 10 MB */
	return sprintf( __( 'The photo is too large. It may have up to %s.', 'shopsync-directory' ), size_format( largest_photo() ) );
}

/** Takes an entry of $_FILES. Gives the ID of a private attachment, or 0 if no file was chosen. */
function receive_photo( int $profile_id, array $upload ): int {
	if ( UPLOAD_ERR_NO_FILE === ( $upload['error'] ?? UPLOAD_ERR_NO_FILE ) ) {
		return 0;
	}
	require_once ABSPATH . 'wp-admin/includes/image.php';
	$type       = check_upload( $upload );
	$file       = encode_photo( $upload['tmp_name'], $type );
	$attachment = array(
		'post_mime_type' => $file['mime-type'],
		'post_title'     => label( 'photo' ),
		'post_name'      => pathinfo( $file['path'], PATHINFO_FILENAME ),
		'post_status'    => 'private',
		'post_author'    => 0,
		'comment_status' => 'closed',
		'meta_input'     => array( PHOTO_OF_META => $profile_id ),
	);
	$id         = wp_insert_attachment( wp_slash( $attachment ), $file['path'], $profile_id );
	if ( ! $id ) {
		wp_delete_file( $file['path'] );
		throw new BadPhoto( __( 'The photo could not be saved. Please try again.', 'shopsync-directory' ) );
	}
	wp_update_attachment_metadata( $id, wp_generate_attachment_metadata( $id, $file['path'] ) );
	return $id;
}

/** Gives the type that the content shows. The file's name and stated type count for nothing. */
function check_upload( array $upload ): string {
	if ( in_array( $upload['error'], array( UPLOAD_ERR_INI_SIZE, UPLOAD_ERR_FORM_SIZE ), true ) ) {
		throw new BadPhoto( too_large_message() );
	}
	if ( UPLOAD_ERR_OK !== $upload['error'] || ! is_uploaded_file( $upload['tmp_name'] ) ) {
		throw new BadPhoto( __( 'The photo did not arrive. Please try again.', 'shopsync-directory' ) );
	}
	if ( filesize( $upload['tmp_name'] ) > largest_photo() ) {
		throw new BadPhoto( too_large_message() );
	}
	$image = @getimagesize( $upload['tmp_name'] );
	if ( ! $image || ! isset( PHOTO_TYPES[ $image['mime'] ] ) ) {
		throw new BadPhoto( __( 'The file is not a JPEG, PNG or WebP image.', 'shopsync-directory' ) );
	}
	if ( $image[0] * $image[1] > PHOTO_MEGAPIXELS * 1000000 ) {
		/* translators: %d: a number */
		throw new BadPhoto( sprintf( __( 'The photo is too large. It may have up to %d megapixels.', 'shopsync-directory' ), PHOTO_MEGAPIXELS ) );
	}
	return $image['mime'];
}

/** Keeps only the picture, under a name that can't be guessed. Gives what WP_Image_Editor::save() gives. */
function encode_photo( string $upload_path, string $type ): array {
	// Unlike Imagick, GD drops the place where a phone took the photo.
	$prefer_gd = fn( $editors ) => array_merge( array( 'WP_Image_Editor_GD' ), $editors );
	add_filter( 'wp_image_editors', $prefer_gd );
	$editor = wp_get_image_editor( $upload_path, array( 'mime_type' => $type ) );
	remove_filter( 'wp_image_editors', $prefer_gd );
	if ( is_wp_error( $editor ) ) {
		throw new BadPhoto( __( 'The image could not be read. Please try another file.', 'shopsync-directory' ) );
	}
	if ( max( $editor->get_size() ) > PHOTO_SIDE ) {
		$editor->resize( PHOTO_SIDE, PHOTO_SIDE );
	}
	$editor->maybe_exif_rotate();
	$file = $editor->save( wp_upload_dir()['path'] . '/photo-' . bin2hex( random_bytes( 12 ) ) . '.' . PHOTO_TYPES[ $type ], $type );
	if ( is_wp_error( $file ) ) {
		throw new BadPhoto( __( 'The photo could not be saved. Please try again.', 'shopsync-directory' ) );
	}
	return $file;
}

function set_photo( int $profile_id, int $photo_id, string $name ): void {
	if ( ! $photo_id ) {
		delete_post_thumbnail( $profile_id );
		return;
	}
	if ( (int) get_post_meta( $photo_id, PHOTO_OF_META, true ) === $profile_id ) {
		update_post_meta( $photo_id, '_wp_attachment_image_alt', wp_slash( text_to_html( $name ) ) );
		if ( 'private' === get_post_field( 'post_status', $photo_id ) ) {
			wp_update_post( array( 'ID' => $photo_id, 'post_status' => 'inherit' ) );
		}
	}
	set_post_thumbnail( $profile_id, $photo_id );
}

function delete_unused_photos( int $profile_id ): void {
	$draft = get_post_meta( $profile_id, DRAFT_META, true );
	delete_photos( $profile_id, array( get_post_thumbnail_id( $profile_id ), $draft['photo'] ?? 0 ) );
}

function delete_photos( int $profile_id, array $kept_ids ): void {
	$query = array( 'post_type' => 'attachment', 'post_status' => array( 'inherit', 'private' ), 'meta_key' => PHOTO_OF_META, 'meta_value' => $profile_id );
	foreach ( array_diff( get_posts( $query + array( 'fields' => 'ids', 'numberposts' => -1 ) ), $kept_ids ) as $id ) {
		wp_delete_attachment( $id, true );
	}
}

function delete_photos_with_profile( $id, $post ): void {
	if ( PROFILE_TYPE === $post->post_type ) {
		delete_photos( $id, array() );
	}
}

/** WordPress would give each photo a page on the shop. */
function without_photo_pages( array $posts, \WP_Query $query ): array {
	$is_photo_page = $query->is_main_query() && $query->is_singular() && $posts && get_post_meta( $posts[0]->ID, PHOTO_OF_META, true );
	return $is_photo_page ? array() : $posts;
}

add_filter( 'the_posts', __NAMESPACE__ . '\without_photo_pages', 10, 2 );
add_action( 'before_delete_post', __NAMESPACE__ . '\delete_photos_with_profile', 10, 2 );
