<?php
while ( have_posts() ) {
	the_post();
	the_title( '<h1>', '</h1>' );
	the_post_thumbnail( 'medium' );
	echo get_the_term_list( get_the_ID(), 'specialty' ), '<address>', esc_html( get_post_meta( get_the_ID(), 'city', true ) ), '</address>';
}
